// The files as the editor shows them, and the programs that they belong to.
#pragma once

#include "frontend/db/compiler_db.h"
#include "tools/lsp/text.h"

namespace jade::lsp {

/// A file that is open in the editor.
struct Document {
    std::string uri;
    int64_t version = 0;
    std::string text;
};

/// Files that are checked together.
struct Program {
    /// The file with `main`. It need not exist: a library has none. `app::` is its folder.
    std::string entry;
    /// Further modules, whether the entry imports them or not.
    std::set<std::string> modules;

    auto operator<=>(const Program&) const = default;
};

/// The path for a URI. A document that is no file, such as an unsaved one, gets a path in a folder of its own that does
/// not exist.
std::string pathOf(StringRef uri);

/// The files as the user sees them: those that are open, and the others from the disk.
class Workspace {
public:
    Workspace();

    /// The real path of the standard library.
    std::string standardLibrary;
    std::set<std::string> folders;
    /// The open documents, by path.
    std::map<std::string, Document> documents;

    // workspace.cpp
    void addFolder(const json::Value& uri);
    void open(const json::Value& document);
    void change(const json::Value& document, const json::Array& changes);
    void close(const json::Value& document);

    const Document* find(const std::string& path) const;
    std::string uriOf(const std::string& path) const;
    bool exists(const std::string& path) const;
    /// The text of a file as the editor shows it, or would show it: that is without a byte order mark.
    std::optional<std::string> read(const std::string& path) const;
    bool isSaved(const std::string& path) const;
    /// The JDL files in and below a folder, without hidden ones.
    std::set<std::string> filesIn(const std::string& folder) const;

    // programs.cpp
    bool isLibrary(StringRef path) const;
    /// The entry of the program that a file belongs to.
    std::string entryFor(const std::string& path) const;
    std::string moduleFor(StringRef entry, StringRef path) const;
    /// The file of a module of the program or of the standard library, without its extension.
    std::string stemOf(StringRef entry, StringRef module) const;

private:
    std::string rootFor(const std::string& path, ArrayRef<std::string> imports) const;
};

} // namespace jade::lsp

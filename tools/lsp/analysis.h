// A checked program, and how its names and offsets map to places in the editor.
#pragma once

#include "frontend/check/body.h"
#include "tools/driver/session.h"
#include "tools/lsp/toolchain.h"
#include "tools/lsp/workspace.h"

namespace jade::lsp {

/// A place in a file. The place of its name identifies a declaration across analyses.
struct Place {
    std::string path;
    uint32_t offset = 0;

    auto operator<=>(const Place&) const = default;
};

/// Loads the modules of one program as the editor shows them: from the open documents, and else from the disk.
class DocumentLoader final : public ModuleLoader {
public:
    DocumentLoader(const Workspace& workspace, const std::string& entry);

    std::expected<SourceFile, std::string> load(StringRef modulePath) override;
    bool exists(StringRef modulePath) const override;
    std::expected<ArrayRef<Dependency>, std::string> dependenciesOf(StringRef package) const override {
        return disk_.dependenciesOf(package);
    }
    std::vector<std::string> namesWithin(StringRef space) const override { return disk_.namesWithin(space); }
    std::string realProgramFolder() const override { return disk_.realProgramFolder(); }
    /// Whether the files that have been read from the disk are still unchanged.
    bool isCurrent() const;

private:
    const Workspace& workspace_;
    std::string entry_;
    driver::FileLoader disk_;
    /// The stamp of each file at the time when it was read.
    std::map<std::string, std::string> stamps_;
};

/// One program, checked.
class Analysis {
    const Workspace& workspace_;
    Program program_;
    DocumentLoader loader_;
    driver::Session session_;

public:
    /// `cursor` is the name, if any, that stands where the user is typing.
    Analysis(const Workspace& workspace, Program program, StringRef cursor = "");

    CompilerDB& db;

    const Program& program() const { return program_; }
    bool isCurrent() const { return loader_.isCurrent(); }
    /// The module of a file. Absent if the file could not be loaded.
    DeclId moduleOf(const std::string& path) const;
    /// The compiler's offset for a place. 0 if the file is no part of the program.
    uint32_t offsetOf(const Place& place) const;
    uint32_t offsetOf(const std::string& path, Position position);
    Place placeOf(uint32_t offset) const;
    Range rangeOf(SourceRange range);
    json::Value locationOf(SourceRange range);

    /// The name at this offset or right before it: as a value or, with `isLabel`, as a label.
    const Mention* mentionAt(uint32_t offset, bool isLabel) const;
    const Mention* mentionAt(uint32_t offset) const;
    /// The declaration that a name refers to. For a module, that is the start of its file.
    SourceRange originOf(const Mention& mention) const;
    /// The place that identifies what a name refers to, if that is known. A function of a provide counts as the
    /// function that it implements.
    std::optional<Place> symbolOf(const Mention& mention);
    /// The function of a protocol or service that this one implements, if any.
    DeclId requirementOf(DeclId decl);
    /// The type of a variable, or of the field of a tuple or record.
    TypeId typeOf(const Mention& mention) const;
    std::expected<ArrayRef<Dependency>, std::string> dependenciesOf(StringRef package) const {
        return loader_.dependenciesOf(package);
    }
    /// Whether a place is in the standard library or in a dependency, which no edit may change.
    bool isForeign(uint32_t offset) const;
    /// Whether all of the program's open files are saved.
    bool isSaved() const;
    std::expected<SourceFile, std::string> load(StringRef modulePath) { return loader_.load(modulePath); }

private:
    void mentionDeclarations();
    const Lines& linesOf(FileId file);

    std::map<FileId, Lines> lines_;
};

/// The analyses of one state of the open files.
class Analyses {
public:
    explicit Analyses(const Workspace& files) : workspace(files) {}

    const Workspace& workspace;

    /// The program that a file belongs to, with all its open files.
    Program programFor(const std::string& path);
    /// The analysis of the program that a file belongs to. It lives until the next call.
    Analysis& of(const std::string& path);
    const std::string& entryFor(const std::string& path);
    /// Drops the analysis that is kept, so that the next session gets the library image.
    void forget() { latest_.reset(); }

private:
    std::map<std::string, std::string> entries_;
    /// Only one session of a process can have the library image, so no more than one analysis is kept.
    std::optional<Analysis> latest_;
};

} // namespace jade::lsp

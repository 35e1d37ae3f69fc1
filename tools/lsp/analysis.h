#pragma once

#include "frontend/check/body.h"
#include "tools/lsp/workspace.h"

namespace jade::lsp {

/// A place in a file. That of a declaration identifies it, in whichever analysis.
struct Place {
    std::string path;
    uint32_t offset = 0;

    auto operator<=>(const Place&) const = default;
};

/// One program, checked.
class Analysis : ModuleLoader {
public:
    /// `cursor` is the name, if any, that stands where the user is typing.
    Analysis(const Workspace& workspace, Program program, StringRef cursor = "");

    CompilerDB db{*this};

    const Program& program() const { return program_; }
    /// Whether no file that it has read from the disk has changed since.
    bool isCurrent() const;
    /// Absent if the file could not be loaded.
    DeclId moduleOf(const std::string& path) const;
    /// 0 for a file that is no part of it.
    uint32_t offsetOf(const Place& place) const;
    uint32_t offsetOf(const std::string& path, Position position);
    Place placeOf(uint32_t offset) const;
    Range rangeOf(SourceRange range);
    json::Value locationOf(SourceRange range);

    /// The name at this offset or right before it: as a value or, with `isLabel`, as a label.
    const Mention* mentionAt(uint32_t offset, bool isLabel) const;
    const Mention* mentionAt(uint32_t offset) const;
    /// Where what a name means is declared. For a module, that is the start of its file.
    SourceRange originOf(const Mention& mention) const;
    /// The same, but a function of a provide is one with the function that it implements. Nothing, if it is unknown.
    std::optional<Place> symbolOf(const Mention& mention);
    /// The function of a protocol or service that this one implements, if any.
    DeclId requirementOf(DeclId decl);
    /// The type of a variable, or of the field of a tuple or record.
    TypeId typeOf(const Mention& mention) const;
    std::expected<ArrayRef<Dependency>, std::string> dependenciesOf(StringRef package) const override {
        return disk_->dependenciesOf(package);
    }
    /// Whether a place is in the standard library or in a dependency, which no edit may change.
    bool isForeign(uint32_t offset) const;
    /// Whether the disk has each of its open files as the editor does.
    bool isSaved() const;
    std::expected<SourceFile, std::string> load(StringRef modulePath) override;

private:
    bool exists(StringRef modulePath) const override;
    void mentionDeclarations();
    const Lines& linesOf(FileId file);

    const Workspace& workspace_;
    Program program_;
    std::unique_ptr<ModuleLoader> disk_;
    /// When each file was changed last.
    std::map<std::string, int64_t> stamps_;
    std::map<FileId, Lines> lines_;
};

/// The analyses of one state of the open files.
class Analyses {
public:
    explicit Analyses(const Workspace& files) : workspace(files) {}

    const Workspace& workspace;

    /// The program that a file belongs to, with all its open files.
    Program programFor(const std::string& path);
    /// It lives until the next call.
    Analysis& of(const std::string& path);
    const std::string& entryFor(const std::string& path);

private:
    std::map<std::string, std::string> entries_;
    std::map<std::string, std::unique_ptr<Analysis>> byEntry_;
};

} // namespace jade::lsp

#pragma once

#include "frontend/db/compiler_db.h"

// The driver's I/O. An error is one line that names the path and the cause.

namespace jade::driver {

/// The folder with the standard library and the targets: `lib/jade` beside the folder of the executable.
std::string libraryFolder();

std::string targetFolder(StringRef triple);

/// It changes when the file does. Empty if there is none.
std::string stampOf(const llvm::Twine& path);

std::expected<SourceFile, std::string> readSource(const std::string& path, StringRef portablePath, bool isLibrary);

/// Writes the whole file or nothing, so that an earlier file stays as it was after a failure.
std::expected<void, std::string> writeFile(StringRef path, StringRef bytes, bool isExecutable = false);

/// Finds `app::` beside the entry file, and `jdl::` and `jade::` in the standard library.
class FileLoader : public ModuleLoader {
public:
    /// `path` is a file, or a folder with a `main.jdl`.
    explicit FileLoader(StringRef path);

    std::expected<SourceFile, std::string> loadEntry() const;
    std::string entryModule() const;
    std::string folder() const;
    /// What to call the executable.
    std::string programName() const;
    std::expected<SourceFile, std::string> load(StringRef modulePath) override;
    bool exists(StringRef modulePath) const override;
    /// If it was given a folder: the modules in and below that whose names end in `_test`.
    std::vector<std::string> testModules() const;
    bool hasEntry() const;
    /// It changes when a file of the standard library does.
    std::string libraryFingerprint() const;

private:
    bool isFolder_;
    std::string entry_;
    std::string standardLibrary_;
};

} // namespace jade::driver

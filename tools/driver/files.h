#pragma once

#include "tools/packages/graph.h"

// The driver's I/O. An error is one line that names the path and the cause.

namespace jade::driver {

/// The folder with the standard library and the targets: `lib/jade` beside the folder of the executable.
std::string libraryFolder();

std::string targetFolder(StringRef triple);

std::string within(StringRef folder, const llvm::Twine& name);
/// Absolute, and without symbolic links. Absent if there is no such file.
std::optional<std::string> realPath(StringRef path);
/// Whether the path exists, and is really outside the folder, which is a real path.
bool leadsOutOf(StringRef folder, StringRef path);
/// Whether it has a manifest.
bool isPackage(StringRef folder);
/// The package above a folder that holds only some of its modules. Absent if the folder is a program's or a library's
/// own, or belongs to none with a manifest.
std::optional<std::string> packageAround(StringRef folder);

/// It changes when the file does. Empty if there is none.
std::string stampOf(const llvm::Twine& path);

std::expected<SourceFile, std::string> readSource(const std::string& path, StringRef portablePath, bool isLibrary);

/// Writes the whole file or nothing, so that an earlier file stays as it was after a failure.
std::expected<void, std::string> writeFile(StringRef path, StringRef bytes, bool isExecutable = false);

/// Replaces a user's file, whose text is `old`, in one step. It keeps its permissions, its owner and the links to it.
std::expected<void, std::string> replaceFile(StringRef path, StringRef old, StringRef text);
/// With those above it.
std::expected<void, std::string> createFolder(StringRef path);

/// Finds `app::` beside the entry file, `jdl::` and `jade::` in the standard library, and the rest in dependencies.
class FileLoader : public ModuleLoader {
public:
    /// `path` is a file, or a folder with a `main.jdl`. If it is a folder or a test further down in a package, `app::`
    /// is that package all the same.
    explicit FileLoader(StringRef path, packages::Observer observer = {});

    /// Follows the manifest of `app::`, if there is one. Until then, there are no dependencies.
    std::expected<void, std::string> findPackages(packages::Policy policy);
    std::expected<ArrayRef<Dependency>, std::string> dependenciesOf(StringRef package) const override;
    /// It changes when an import comes to mean another package.
    std::string packagesFingerprint() const;

    std::expected<SourceFile, std::string> loadEntry() const;
    std::string entryModule() const;
    /// That of `app::`.
    std::string folder() const;
    /// What the names of the modules beside the entry file start with.
    const std::string& modulePrefix() const { return modulePrefix_; }
    /// What to call the executable.
    std::string programName() const;
    std::expected<SourceFile, std::string> load(StringRef modulePath) override;
    bool exists(StringRef modulePath) const override;
    /// If it was given a folder: the modules in and below that whose names end in `_test`, except those of other
    /// packages. `visit` gets each folder before that is searched.
    std::vector<std::string> testModules(llvm::function_ref<void(StringRef)> visit = {}) const;
    bool hasEntry() const;
    /// It changes when a file of the standard library does.
    std::string libraryFingerprint() const;

private:
    /// The folder of `app` or of a dependency. Absent for any other name.
    std::optional<std::string> folderOf(StringRef package) const;
    std::string observed(std::string path) const;

    bool isFolder_;
    std::string entry_;
    /// Empty for the current folder.
    std::string root_;
    std::string modulePrefix_ = "app::";
    std::string standardLibrary_;
    packages::Observer observer_;
    packages::Result<packages::Graph> graph_;
};

} // namespace jade::driver

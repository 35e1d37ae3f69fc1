// Finds the modules of a program among files.
#pragma once

#include "tools/packages/graph.h"
#include "tools/system/files.h"

namespace jade::driver {

/// Whether a folder has a manifest.
bool isPackage(StringRef folder);
/// For a folder that holds only some modules of a package, the package's own folder. Absent if the folder is the top
/// of a program or library, or if no package with a manifest lies around it.
std::optional<std::string> packageAround(StringRef folder);

/// Finds `app::` beside the entry file, `jdl::` and `jade::` in the standard library, and the rest in dependencies.
class FileLoader : public ModuleLoader {
public:
    /// `path` is a file, or a folder with a `main.jdl`. If it is a folder or a test further down in a package, `app::`
    /// is that package all the same.
    explicit FileLoader(StringRef path, packages::Observer observer = {});

    /// Follows the manifest of `app::`, if there is one. Until then, there are no dependencies.
    std::expected<void, std::string> findPackages(packages::Policy policy);
    /// Takes these packages in place of those that the manifest and the lock file name.
    void usePackages(packages::Graph graph) { graph_ = std::move(graph); }
    std::expected<ArrayRef<Dependency>, std::string> dependenciesOf(StringRef package) const override;
    /// A text that changes when an import comes to mean another package.
    std::string packagesFingerprint() const;

    std::expected<SourceFile, std::string> loadEntry() const;
    std::string entryModule() const;
    /// The folder that `app::` stands for.
    std::string folder() const;
    /// What the names of the modules beside the entry file start with.
    const std::string& modulePrefix() const { return modulePrefix_; }
    /// What to call the executable.
    std::string programName() const;
    std::expected<SourceFile, std::string> load(StringRef modulePath) override;
    bool exists(StringRef modulePath) const override;
    std::vector<std::string> namesWithin(StringRef space) const override;
    std::string realProgramFolder() const override;
    /// For a path that is a folder: the modules in and below it whose names end in `_test`, except the modules of
    /// other packages. `visit` is called with each folder before the folder is searched.
    std::vector<std::string> testModules(llvm::function_ref<void(StringRef)> visit = {}) const;
    bool hasEntry() const;

private:
    /// The folder of `app` or of a dependency. Absent for any other name.
    std::optional<std::string> folderOf(StringRef package) const;
    /// Tells the observer that the path is about to be looked at, and returns the path.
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

#include "tools/driver/file_loader.h"

#include "frontend/base/text.h"
#include "tools/driver/library_files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace jade::driver {
namespace {

namespace fs = llvm::sys::fs;
namespace paths = llvm::sys::path;

std::string fileOf(StringRef modulePath) { return replaced(modulePath, "::", "/") + ".jdl"; }

std::string folderOfFile(StringRef path) { return paths::has_parent_path(path) ? paths::parent_path(path).str() : "."; }

bool isTopFolder(StringRef folder) {
    return llvm::any_of(std::array<StringRef, 4>{packages::ManifestName, "main.jdl", "lib.jdl", ".git"},
                        [&](StringRef name) { return fs::exists(within(folder, name)); });
}

} // namespace

bool isPackage(StringRef folder) { return fs::exists(within(folder, packages::ManifestName)); }

std::optional<std::string> packageAround(StringRef folder) {
    std::optional<std::string> real = realPath(folder);
    if (!real || isTopFolder(*real)) return std::nullopt;
    StringRef top = *real;
    llvm::SmallString<128> written(folder);
    for (; !top.empty() && !isTopFolder(top); top = paths::parent_path(top)) paths::append(written, "..");
    if (top.empty() || !isPackage(top)) return std::nullopt;
    // Messages name files as the user would, unless a symbolic link is in the way.
    paths::remove_dots(written, true);
    if (written.empty()) written = ".";
    return fs::equivalent(written, top) ? written.str().str() : top.str();
}

FileLoader::FileLoader(StringRef path, packages::Observer observer)
    : isFolder_(fs::is_directory(path)), entry_(isFolder_ ? within(path, "main.jdl") : path.str()),
      root_(paths::parent_path(entry_)), standardLibrary_(standardLibraryFolder()), observer_(std::move(observer)) {
    auto package = isFolder_ || path.ends_with("_test.jdl") ? packageAround(folder()) : std::nullopt;
    if (!package) return;
    std::string below = realPath(folder()).value_or("");
    for (StringRef step : llvm::split(StringRef(below).substr(realPath(*package).value_or("").size()).ltrim('/'), '/'))
        modulePrefix_ += step.str() + "::";
    root_ = *package;
}

std::expected<void, std::string> FileLoader::findPackages(packages::Policy policy) {
    graph_ = packages::resolveFolder(folder(), policy, observer_);
    if (!graph_) return std::unexpected(graph_.error());
    for (auto& [name, package] : graph_->packages)
        for (Dependency& dependency : package.dependencies) dependency.allowList.isEnforced = policy.enforcesAllowLists;
    return {};
}

std::expected<ArrayRef<Dependency>, std::string> FileLoader::dependenciesOf(StringRef package) const {
    if (!graph_) return std::unexpected(graph_.error());
    auto found = graph_->packages.find(package.empty() ? "app" : package.str());
    return found == graph_->packages.end() ? ArrayRef<Dependency>() : ArrayRef(found->second.dependencies);
}

std::string FileLoader::packagesFingerprint() const {
    std::string fingerprint;
    for (const auto& [name, package] : graph_->packages)
        for (const Dependency& dependency : package.dependencies) {
            const AllowList& list = dependency.allowList;
            fingerprint += fmt::format("{} {} {} {:?} {:?}\n", name, dependency.name, dependency.package,
                                       list.instruction, list.textBefore);
            for (const auto& [allowed, verb, subject] : list.entries)
                fingerprint += fmt::format("{:?} {} {:?}\n", allowed, verb, subject);
        }
    return fingerprint;
}

std::optional<std::string> FileLoader::folderOf(StringRef package) const {
    if (package == "app") return root_;
    if (!graph_ || !graph_->packages.contains(package.str())) return std::nullopt;
    return graph_->packages.at(package.str()).folder;
}

std::string FileLoader::observed(std::string path) const {
    if (observer_) observer_(path);
    return path;
}

std::expected<SourceFile, std::string> FileLoader::loadEntry() const {
    std::string below = llvm::join(llvm::drop_begin(llvm::split(modulePrefix_, "::")), "/");
    return readSource(observed(entry_), below + paths::filename(entry_).str(), false);
}

std::string FileLoader::entryModule() const { return modulePrefix_ + paths::stem(entry_).str(); }

std::string FileLoader::folder() const { return root_.empty() ? "." : root_; }

std::string FileLoader::programName() const {
    llvm::SmallString<128> folder;
    bool isNamedByFolder = paths::stem(entry_) == "main" &&
                           !fs::real_path(within(paths::parent_path(entry_), "."), folder) && folder != "/";
    return (isNamedByFolder ? paths::filename(folder) : paths::stem(entry_)).str();
}

std::expected<SourceFile, std::string> FileLoader::load(StringRef modulePath) {
    auto [package, rest] = modulePath.split("::");
    if (auto folder = folderOf(package)) {
        std::string path = observed(within(*folder, fileOf(rest)));
        if (package == "app") return readSource(path, fileOf(rest), false);
        if (leadsOutOf(*folder, path))
            return std::unexpected(fmt::format("a symbolic link leads from {} out of its package", path));
        auto file = readSource(path, "@" + fileOf(modulePath), false);
        if (file) file->package = package;
        return file;
    }
    std::string relative = fileOf(modulePath);
    if (!fs::exists(within(standardLibrary_, relative)) && fs::exists(standardLibrary_))
        return std::unexpected("the standard library has no such module");
    return readSource(within(standardLibrary_, relative), "stdlib/" + relative, true);
}

bool FileLoader::exists(StringRef modulePath) const {
    auto [package, rest] = modulePath.split("::");
    auto folder = folderOf(package);
    return folder && fs::exists(observed(within(*folder, fileOf(rest))));
}

std::vector<std::string> FileLoader::namesWithin(StringRef space) const {
    auto [package, rest] = space.split("::");
    std::optional<std::string> top = folderOf(package);
    if (package == "jdl" || package == "jade") top = within(standardLibrary_, package);
    if (!top) return {};
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(within(top->empty() ? "." : *top, replaced(rest, "::", "/")), error), end;
         entry != end && !error; entry.increment(error)) {
        StringRef name = paths::filename(entry->path());
        bool isModule = name.consume_back(".jdl");
        if (name.empty() || name.contains('.')) continue;
        if (isModule || fs::is_directory(entry->path())) names.push_back(name.str());
    }
    llvm::sort(names);
    names.erase(llvm::unique(names), names.end());
    return names;
}

std::string FileLoader::realProgramFolder() const { return realPath(folder()).value_or(""); }

bool FileLoader::hasEntry() const { return !isFolder_ || fs::exists(observed(entry_)); }

std::vector<std::string> FileLoader::testModules(llvm::function_ref<void(StringRef)> visit) const {
    std::vector<std::string> modules;
    std::string root = folderOfFile(entry_);
    if (visit) visit(root);
    std::error_code error;
    for (fs::recursive_directory_iterator entry(root, error, false), end; isFolder_ && entry != end && !error;
         entry.increment(error)) {
        StringRef path = StringRef(entry->path()).drop_front(root.size()).ltrim('/');
        bool isFolder = entry->type() == fs::file_type::directory_file;
        if (paths::filename(path).starts_with(".") || (isFolder && isPackage(entry->path())))
            entry.no_push();
        else if (isFolder && visit)
            visit(entry->path());
        else if (path.ends_with("_test.jdl"))
            modules.push_back(modulePrefix_ + replaced(path.drop_back(4), "/", "::"));
    }
    llvm::sort(modules);
    return modules;
}

} // namespace jade::driver

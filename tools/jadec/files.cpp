#include "tools/jadec/files.h"

#include "frontend/base/limits.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

namespace jade::driver {
namespace {

namespace fs = llvm::sys::fs;
namespace paths = llvm::sys::path;

std::string within(StringRef folder, const llvm::Twine& name) {
    llvm::SmallString<128> path(folder);
    paths::append(path, name);
    return paths::remove_leading_dotslash(path).str();
}

} // namespace

std::expected<SourceFile, std::string> readSource(const std::string& path, StringRef portablePath, bool isLibrary) {
    auto failure = [&](StringRef cause) { return std::unexpected(fmt::format("cannot read {}: {}", path, cause)); };
    fs::file_status status;
    if (!fs::status(path, status) && status.getSize() > limits::SourceFileBytes)
        return failure(fmt::format("it is larger than {} MB", limits::SourceFileBytes >> 20));
    if (status.type() == fs::file_type::character_file && path != "/dev/stdin") return failure("it is a device");
    // Standard input may be a socket, which cannot be opened by its path.
    auto buffer =
        path == "/dev/stdin" ? llvm::MemoryBuffer::getSTDIN() : llvm::MemoryBuffer::getFile(path, false, false, true);
    if (!buffer) return failure(buffer.getError().message());
    return SourceFile{path, portablePath.str(), (*buffer)->getBuffer().str(), isLibrary};
}

std::string libraryFolder() {
    return within(paths::parent_path(paths::parent_path(fs::getMainExecutable(nullptr, nullptr))), "lib/jade");
}

std::string targetFolder(StringRef triple) { return within(libraryFolder(), triple); }

std::string stampOf(const llvm::Twine& path) {
    fs::file_status status;
    if (fs::status(path, status)) return "";
    return fmt::format("{}@{}", status.getSize(), status.getLastModificationTime().time_since_epoch().count());
}

std::expected<void, std::string> writeFile(StringRef path, StringRef bytes, bool isExecutable) {
    auto failure = [&](const std::string& cause) {
        return std::unexpected(fmt::format("cannot write {}: {}", path, cause));
    };
    auto writeAll = [&](llvm::raw_fd_ostream& out) {
        (out << bytes).flush();
        std::error_code error = out.error();
        out.clear_error();
        return error;
    };
    std::error_code error;
    if (path == "-" || (fs::exists(path) && !fs::is_regular_file(path))) {
        llvm::raw_fd_ostream out(path, error);
        if (!error) error = writeAll(out);
    } else {
        auto temporary = fs::TempFile::create(path + ".%%%%%%.tmp", fs::all_read | fs::all_write |
                                                                        (isExecutable ? fs::all_exe : fs::no_perms));
        if (!temporary) return failure(llvm::errorToErrorCode(temporary.takeError()).message());
        llvm::raw_fd_ostream out(temporary->FD, false);
        error = writeAll(out);
        std::error_code atEnd = llvm::errorToErrorCode(error ? temporary->discard() : temporary->keep(path));
        if (!error) error = atEnd;
    }
    if (error) return failure(error.message());
    return {};
}

FileLoader::FileLoader(StringRef path)
    : isFolder_(fs::is_directory(path)), entry_(isFolder_ ? within(path, "main.jdl") : path.str()),
      standardLibrary_(within(libraryFolder(), "stdlib")) {}

std::expected<SourceFile, std::string> FileLoader::loadEntry() const {
    return readSource(entry_, paths::filename(entry_), false);
}

std::string FileLoader::entryModule() const { return "app::" + paths::stem(entry_).str(); }

std::string FileLoader::folder() const {
    return paths::has_parent_path(entry_) ? paths::parent_path(entry_).str() : ".";
}

std::string FileLoader::programName() const {
    llvm::SmallString<128> folder;
    bool isNamedByFolder = paths::stem(entry_) == "main" &&
                           !fs::real_path(within(paths::parent_path(entry_), "."), folder) && folder != "/";
    return (isNamedByFolder ? paths::filename(folder) : paths::stem(entry_)).str();
}

std::expected<SourceFile, std::string> FileLoader::load(StringRef modulePath) {
    std::string relative = llvm::join(llvm::split(modulePath, "::"), "/") + ".jdl";
    StringRef own = relative;
    if (own.consume_front("app/")) return readSource(within(paths::parent_path(entry_), own), own, false);
    if (!fs::exists(within(standardLibrary_, relative)) && fs::exists(standardLibrary_))
        return std::unexpected("the standard library has no such module");
    return readSource(within(standardLibrary_, relative), "stdlib/" + relative, true);
}

std::string FileLoader::libraryFingerprint() const {
    std::string fingerprint;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(standardLibrary_, error), end; entry != end && !error;
         entry.increment(error))
        fingerprint += stampOf(entry->path()) + "\n";
    return fingerprint;
}

bool FileLoader::exists(StringRef modulePath) const {
    return modulePath.consume_front("app::") &&
           fs::exists(within(paths::parent_path(entry_), llvm::join(llvm::split(modulePath, "::"), "/") + ".jdl"));
}

bool FileLoader::hasEntry() const { return !isFolder_ || fs::exists(entry_); }

std::vector<std::string> FileLoader::testModules() const {
    std::vector<std::string> modules;
    std::string root = folder();
    std::error_code error;
    for (fs::recursive_directory_iterator entry(root, error, false), end; isFolder_ && entry != end && !error;
         entry.increment(error)) {
        StringRef path = StringRef(entry->path()).drop_front(root.size()).ltrim('/');
        if (paths::filename(path).starts_with("."))
            entry.no_push();
        else if (path.ends_with("_test.jdl"))
            modules.push_back("app::" + llvm::join(llvm::split(path.drop_back(4), '/'), "::"));
    }
    llvm::sort(modules);
    return modules;
}

} // namespace jade::driver

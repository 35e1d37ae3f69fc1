#include "tools/system/files.h"

#include "frontend/base/limits.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace jade::driver {

namespace fs = llvm::sys::fs;
namespace paths = llvm::sys::path;

std::string within(StringRef folder, const llvm::Twine& name) {
    llvm::SmallString<128> path(folder);
    paths::append(path, name);
    return paths::remove_leading_dotslash(path).str();
}

std::optional<std::string> realPath(StringRef path) {
    llvm::SmallString<128> real;
    return fs::real_path(path, real) ? std::nullopt : std::optional(real.str().str());
}

bool leadsOutOf(StringRef folder, StringRef path) {
    auto real = realPath(path);
    return real && !(*real + "/").starts_with(folder.rtrim('/').str() + "/");
}

std::expected<void, std::string> createFolder(StringRef path) {
    if (std::error_code error = fs::create_directories(path, true, fs::all_all))
        return std::unexpected(fmt::format("cannot create {}: {}", path, error.message()));
    return {};
}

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

std::string cacheFolder() {
    for (auto [variable, below] : {std::pair("JADE_CACHE", ""), std::pair("XDG_CACHE_HOME", "/jadec")})
        if (const char* folder = std::getenv(variable); folder && *folder != '\0') return std::string(folder) + below;
    llvm::SmallString<128> home;
    llvm::sys::path::home_directory(home);
    return (home + "/.cache/jadec").str();
}

std::string versionOf(const std::string& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return "";
    return fmt::format("{}-{}-{}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

std::expected<Descriptor, std::string> fileInMemory(StringRef bytes) {
    Descriptor file(memfd_create("jadec", MFD_CLOEXEC));
    if (file.number() >= 0 && write(file.number(), bytes.data(), bytes.size()) == std::ssize(bytes)) return file;
    return std::unexpected(llvm::errnoAsErrorCode().message());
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
        // ext4 writes a file through to the disk when it is renamed over another, which takes longer than a link.
        if (!error && isExecutable) std::ignore = fs::remove(path);
        std::error_code atEnd = llvm::errorToErrorCode(error ? temporary->discard() : temporary->keep(path));
        if (!error) error = atEnd;
    }
    if (error) return failure(error.message());
    return {};
}

} // namespace jade::driver

#include "tools/system/files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <unistd.h>

namespace jade::driver {
namespace {

namespace fs = llvm::sys::fs;

std::error_code writeAll(int file, StringRef text) {
    llvm::raw_fd_ostream out(file, false);
    (out << text).flush();
    std::error_code error = out.error();
    out.clear_error();
    return error || fsync(file) == 0 ? error : llvm::errnoAsErrorCode();
}

/// For a file that a new one cannot stand in for. If that fails halfway, the old text is put back.
std::error_code overwrite(StringRef path, StringRef old, StringRef text) {
    int file = -1;
    if (auto error = fs::openFileForWrite(path, file, fs::CD_OpenExisting)) return error;
    std::error_code error = writeAll(file, text);
    bool isRestored = error && lseek(file, 0, SEEK_SET) == 0 && !writeAll(file, old);
    std::error_code cut = error && !isRestored ? error : fs::resize_file(file, (error ? old : text).size());
    close(file);
    return error ? error : cut;
}

std::error_code replace(StringRef path, StringRef old, StringRef text) {
    llvm::SmallString<128> target;
    fs::file_status status;
    if (auto error = fs::real_path(path, target)) return error;
    if (auto error = fs::status(target, status)) return error;
    if ((status.permissions() & fs::all_write) == fs::no_perms) return make_error_code(std::errc::permission_denied);
    if (auto error = fs::access(target, fs::AccessMode::Write)) return error;
    if (status.getLinkCount() > 1) return overwrite(target, old, text);

    auto temporary = fs::TempFile::create(llvm::sys::path::parent_path(target) + "/.jadec-fmt-%%%%%%", fs::owner_all);
    if (!temporary) return llvm::errorToErrorCode(temporary.takeError());
    bool hasOwner = !fs::changeFileOwnership(temporary->FD, status.getUser(), status.getGroup());
    std::error_code error = fs::setPermissions(temporary->FD, status.permissions());
    if (!error) error = writeAll(temporary->FD, text);
    if (!error && hasOwner) return llvm::errorToErrorCode(temporary->keep(target));
    llvm::consumeError(temporary->discard());
    return error ? error : overwrite(target, old, text);
}

} // namespace

std::expected<void, std::string> replaceFile(StringRef path, StringRef old, StringRef text) {
    if (std::error_code error = replace(path, old, text))
        return std::unexpected(fmt::format("cannot write {}: {}", path, error.message()));
    return {};
}

} // namespace jade::driver

#include "tools/jadec/format_files.h"

#include "frontend/base/limits.h"
#include "frontend/format/format.h"
#include "tools/jadec/compilation.h"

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

/// Replaces the file in one step. It keeps its permissions, its owner and the links to it.
std::error_code replaceFile(StringRef path, StringRef old, StringRef text) {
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

ExitStatus formatFile(const Options& options, const std::string& path) {
    bool isInput = path == "-";
    if (!isInput && fs::exists(path) && !fs::is_regular_file(path))
        return complain(options, ProgramError, fmt::format("{} is no regular file; `-` is standard input", path));
    auto source = readSource(isInput ? "/dev/stdin" : path, path, false);
    if (!source) return complain(options, ProgramError, source.error());
    if (isInput) source->path = "<stdin>";
    LoneFile file(*source);
    std::vector<const Diagnostic*> errors = file.diagnostics.sorted();
    for (const Diagnostic* error : ArrayRef(errors).take_front(limits::ShownErrors))
        show(options, *error, file.sources);
    if (!file.isSound()) return ProgramError;

    auto text = formatted(file);
    if (!text) return reportFault(text.error());
    bool isSame = *text == source->text;
    if (options.onlyChecks) {
        if (!isSame) llvm::outs() << source->path << "\n";
        return isSame ? Success : ProgramError;
    }
    if (isInput) {
        auto written = writeFile("-", *text);
        return written ? Success : complain(options, ProgramError, written.error());
    }
    std::error_code error = isSame ? std::error_code() : replaceFile(path, source->text, *text);
    return error ? complain(options, ProgramError, fmt::format("cannot write {}: {}", path, error.message())) : Success;
}

/// What is hidden, and what a symbolic link leads to, is not the folder's own.
ExitStatus formatFolder(const Options& options, const std::string& folder) {
    std::vector<std::pair<std::string, bool>> entries;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error, false), end; entry != end && !error; entry.increment(error)) {
        StringRef path = llvm::sys::path::remove_leading_dotslash(entry->path());
        fs::file_type type = fs::get_file_type(path, false);
        bool isFolder = type == fs::file_type::directory_file;
        bool isSource = type == fs::file_type::regular_file && path.ends_with(".jdl");
        if ((isFolder || isSource) && !llvm::sys::path::filename(path).starts_with("."))
            entries.emplace_back(path, isFolder);
    }
    llvm::sort(entries);
    ExitStatus worst =
        error ? complain(options, ProgramError, fmt::format("cannot read {}: {}", folder, error.message())) : Success;
    for (const auto& [path, isFolder] : entries)
        worst = std::max(worst, isFolder ? formatFolder(options, path) : formatFile(options, path));
    return worst;
}

} // namespace

ExitStatus formatFiles(const Options& options) {
    ExitStatus worst = Success;
    for (const std::string& path : options.paths.empty() ? std::vector<std::string>{"."} : options.paths)
        worst = std::max(worst, path != "-" && fs::is_directory(path) ? formatFolder(options, path)
                                                                      : formatFile(options, path));
    return worst;
}

} // namespace jade::driver

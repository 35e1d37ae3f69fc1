#include "tools/jadec/format_files.h"

#include "frontend/base/limits.h"
#include "frontend/format/format.h"
#include "tools/driver/file_loader.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace jade::driver {
namespace {

namespace fs = llvm::sys::fs;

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
    if (isSame) return Success;
    auto replaced = replaceFile(path, source->text, *text);
    return replaced ? Success : complain(options, ProgramError, replaced.error());
}

/// Leaves out hidden files, symbolic links, and packages that lie within another package.
ExitStatus formatFolder(const Options& options, const std::string& folder, bool isInPackage = false) {
    if (isPackage(folder) && std::exchange(isInPackage, true)) return Success;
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
        worst = std::max(worst, isFolder ? formatFolder(options, path, isInPackage) : formatFile(options, path));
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

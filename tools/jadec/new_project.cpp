#include "tools/jadec/new_project.h"

#include "frontend/base/text.h"
#include "tools/driver/file_loader.h"
#include "tools/packages/manifest.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace jade::driver {
namespace {

namespace fs = llvm::sys::fs;
namespace paths = llvm::sys::path;

/// A fresh clone of an empty repository is free too.
bool isFree(const std::string& folder) {
    std::error_code error;
    for (fs::directory_iterator entry(folder, error, false), end; entry != end && !error; entry.increment(error))
        if (paths::filename(entry->path()) != ".git") return false;
    return !error || error == std::errc::no_such_file_or_directory;
}

std::string filledIn(StringRef text, StringRef folderName, StringRef packageName) {
    return replaced(replaced(text, "FOLDER_NAME", folderName), "PACKAGE_NAME", packageName);
}

std::expected<void, std::string> copyTemplate(const Options& options, StringRef folderName, StringRef packageName) {
    std::string from = fmt::format("{}/templates/{}", libraryFolder(), options.templateName);
    std::error_code error;
    fs::directory_iterator entry(from, error);
    if (error) return std::unexpected(fmt::format("cannot read {}: {}", from, error.message()));
    bool isNew = !fs::exists(options.path);
    if (auto created = createFolder(options.path); !created) return created;
    // Half a project would stand in the way of the next attempt.
    std::vector<std::string> made(isNew ? 1 : 0, options.path);
    llvm::scope_exit undo([&] {
        for (const std::string& path : llvm::reverse(made)) std::ignore = fs::remove(path);
    });
    for (fs::directory_iterator end; entry != end && !error; entry.increment(error)) {
        StringRef name = paths::filename(entry->path());
        auto file = readSource(entry->path(), name, false);
        if (!file) return std::unexpected(file.error());
        // Under its real name, it would count in the compiler's own repository.
        std::string path = within(options.path, name == "gitignore" ? ".gitignore" : name);
        if (auto written = writeFile(path, filledIn(file->text, folderName, packageName)); !written) return written;
        made.push_back(path);
    }
    undo.release();
    return {};
}

} // namespace

ExitStatus newProject(const Options& options) {
    llvm::SmallString<128> absolute(options.path);
    std::ignore = fs::make_absolute(absolute);
    paths::remove_dots(absolute, true);
    StringRef folderName = paths::filename(absolute);
    std::string name = packages::nameFrom(folderName);
    if (auto checked = packages::checkName(name); !checked) return complain(options, WrongCall, checked.error());
    if (!isFree(options.path))
        return complain(options, ProgramError,
                        fmt::format("{} exists already; name a folder that is new or empty", options.path));
    if (auto copied = copyTemplate(options, folderName, name); !copied)
        return complain(options, ProgramError, copied.error());
    llvm::errs() << fmt::format("Made {}. In that folder, try {}`jadec test`.\n", options.path,
                                options.templateName == "library" ? "" : "`jadec run` and ");
    return Success;
}

} // namespace jade::driver

#include "tools/driver/module_lists.h"

#include "tools/driver/file_loader.h"
#include "tools/driver/library_files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

namespace jade::driver {

namespace fs = llvm::sys::fs;

std::vector<std::string> modulesIn(const std::string& folder, const std::string& prefix, bool goesDown) {
    std::vector<std::string> found;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error, false), end; entry != end && !error; entry.increment(error)) {
        StringRef name = llvm::sys::path::filename(entry->path());
        if (name.starts_with(".") || name.ends_with("_test.jdl")) continue;
        if (name.consume_back(".jdl"))
            found.push_back(prefix + name.str());
        else if (goesDown && entry->type() == fs::file_type::directory_file &&
                 !fs::exists(entry->path() + "/main.jdl") && !isPackage(entry->path()))
            llvm::append_range(found, modulesIn(entry->path(), prefix + name.str() + "::", true));
    }
    return found;
}

/// A module in a subfolder of `jdl/` is an inner part of another, unless public_modules.txt lists it.
std::vector<std::string> standardModules() {
    std::string folder = standardLibraryFolder() + "/jdl";
    std::vector<std::string> modules = listedIn(folder + "/public_modules.txt");
    llvm::append_range(modules, modulesIn(folder, "jdl::", false));
    return modules;
}

std::vector<std::string> listedIn(const llvm::Twine& path) {
    std::vector<std::string> lines;
    if (auto file = llvm::MemoryBuffer::getFile(path))
        for (StringRef line : llvm::split((*file)->getBuffer(), '\n'))
            if (!line.empty() && !line.starts_with("#")) lines.push_back(line.str());
    return lines;
}

} // namespace jade::driver

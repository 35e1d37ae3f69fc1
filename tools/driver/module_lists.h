#pragma once

#include "frontend/base/source.h"

// Which modules there are, for the tools that do not just follow imports.

namespace jade::driver {

/// The modules in a folder, each with `prefix` before its name. Tests are left out, and so are the folders of other
/// programs.
std::vector<std::string> modulesIn(const std::string& folder, const std::string& prefix, bool goesDown);

/// The library's modules that are meant for programs to import.
std::vector<std::string> standardModules();

/// The lines of a file that are neither empty nor a `#` comment. None, if it cannot be read.
std::vector<std::string> listedIn(const llvm::Twine& path);

} // namespace jade::driver

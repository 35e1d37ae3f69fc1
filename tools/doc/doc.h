// `jadec doc`.
#pragma once

#include "tools/console/console.h"
#include "tools/packages/manifest.h"

namespace jade::driver::doc {

struct Settings {
    /// The program's entry file or folder.
    std::string path;
    packages::Policy packagePolicy;
    /// The folder for the pages. If it is empty, that is `doc`.
    std::string output;
    /// Document the standard library alone, and no program.
    bool isForStandardLibrary = false;
};

/// Writes the pages for a program and the standard library. Gives the exit status.
int generate(const Settings& settings, const OutputStyle& style);

} // namespace jade::driver::doc

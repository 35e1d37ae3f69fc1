// The files of the standard library, as they are on the disk now.
#pragma once

#include <string>
#include <vector>

namespace jade::driver {

struct LibraryFiles {
    /// Reads all of the toolchain's library. That takes about a millisecond, and no time stamp has to be trusted.
    static LibraryFiles scan();

    /// The paths of all modules, sorted.
    std::vector<std::string> modules;
    /// A hash of the paths and the texts of all modules.
    std::string fingerprint;
};

/// The folder that holds `jade/` and `jdl/`.
std::string standardLibraryFolder();

} // namespace jade::driver

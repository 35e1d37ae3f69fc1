// What a caller of the driver chooses about a build.
#pragma once

#include "codegen/llvm/target.h"
#include "tools/packages/manifest.h"

namespace jade::driver {

struct BuildSettings {
    /// The entry file, or a folder with a `main.jdl`.
    std::string path = ".";
    bool isRelease = false;
    native::CodeOptions code;
    /// Where to look for C libraries first.
    std::vector<std::string> libraryFolders;
    /// Run every verifier, and report the errors in all of the standard library.
    bool verifies = false;
    packages::Policy packagePolicy;
};

} // namespace jade::driver

#pragma once

#include "tools/packages/manifest.h"

#include <map>

namespace jade::driver::packages {

/// The texts of a package, by their paths within it.
using Files = std::map<std::string, std::string>;

/// Only these files are fetched and hashed, since no build reads any other.
bool isPartOfPackage(StringRef path);

struct Snapshot {
    std::string commit;
    Files files;
};

/// Reads the commit that a source names. Nothing is checked out, so no hook, filter or submodule comes into play.
/// `scratch` is an empty folder.
Result<Snapshot> fetchSnapshot(const Source& source, const std::string& scratch);

} // namespace jade::driver::packages

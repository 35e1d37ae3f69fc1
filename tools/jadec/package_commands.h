// `jadec add` and `jadec update`: they change the manifest and the lock file, and show what the packages ask for.
#pragma once

#include "tools/jadec/options.h"

namespace jade::driver {

/// Allows the package nothing, and prints the line that would.
packages::Result<void> addPackage(const Options& options);
/// Changes nothing if a new version asks for more than the old one, unless its `allow` list covers that.
packages::Result<void> updatePackages(const Options& options);

} // namespace jade::driver

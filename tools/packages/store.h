#pragma once

#include "tools/packages/manifest.h"

// The sources of git dependencies are kept in the cache, each in a folder that is named by their hash. A folder appears
// whole or not at all, so builds need no lock.

namespace jade::driver::packages {

std::string storeFolder();
std::string folderOf(const Pin& pin);
/// Whether it is there, and still has its hash.
bool isStored(const Pin& pin);
/// Fetches what the source names now, and stores it. The pin has only its commit and its hash.
Result<Pin> fetch(const Source& source);

} // namespace jade::driver::packages

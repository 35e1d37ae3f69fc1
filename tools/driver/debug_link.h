// Links a debug build against C libraries that were linked to each other beforehand.
//
// Picking a thousand members out of archives such as OpenSSL's is most of a link, and an edit seldom changes which are
// needed. So the cache keeps them as one *prelinked* object, under the C functions that the program calls.
#pragma once

#include "tools/driver/cache.h"
#include "tools/driver/progress.h"

namespace jade::driver {

/// Gives the bytes of the executable, or the linker's complaint.
std::expected<std::string, std::string> linkDebugBuild(ArrayRef<std::string> objects, ArrayRef<std::string> archives,
                                                       StringRef targetFolder, Cache cache, Progress& progress);

} // namespace jade::driver

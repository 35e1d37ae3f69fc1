#pragma once

#include "frontend/db/compiler_db.h"
#include "tools/packages/manifest.h"

namespace jade::driver::packages {

/// Is told of each file that a result depends on, whether it exists or not.
using Observer = std::function<void(const std::string& path)>;

struct Package {
    /// Without symbolic links.
    std::string folder;
    std::vector<Dependency> dependencies;
};

struct Graph {
    /// By the first part of their modules' paths. The program's is `app`.
    std::map<std::string, Package> packages;
    /// In the order of their names.
    std::vector<Pin> pins;
};

/// The text of a package's manifest. Empty if it has none.
Result<std::string> readManifest(StringRef folder);
Result<Manifest> loadManifest(StringRef folder, StringRef shownPath);
/// The pins of the lock file in a folder, if there is one.
Result<std::vector<Pin>> readLock(StringRef folder);
Result<void> writeLock(StringRef folder, ArrayRef<Pin> pins);

/// Finds all that the manifest of the program in `folder` needs, at the pinned commits where there are some.
Result<Graph> resolve(StringRef folder, const Manifest& manifest, ArrayRef<Pin> pins, Policy policy,
                      const Observer& observe = {});
/// The same from the files in the folder.
Result<Graph> resolveFolder(StringRef folder, Policy policy, const Observer& observe);

} // namespace jade::driver::packages

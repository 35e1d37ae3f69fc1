#pragma once

#include "runtime-rt/buffer.h"

#include <cstdint>

namespace jade::rt {

/// A path, as a folder and a name within it that a `*at` call can take.
///
/// Under a folder's handle, it is walked one name at a time and never through a link, so nothing can lead out, even
/// while others change the tree. Links are read and walked the same way. `openat2` does this too, but older kernels,
/// qemu and many sandboxes lack it, and there is no such call for removing or renaming.
class Beneath {
public:
    /// Without a `root`, which is AT_FDCWD, the path is taken as it is.
    Beneath(int root, const char* path, bool followsLastLink);
    Beneath(const Beneath&) = delete;
    Beneath& operator=(const Beneath&) = delete;
    ~Beneath();

    /// Minus an errno, or 0.
    int64_t error = 0;
    int folder() const { return folders_.empty() ? root_ : folders_.end()[-1]; }
    const char* name = ".";
    /// Whether the call that uses this must refuse a link.
    bool refusesLink;

private:
    int64_t walk(bool followsLastLink);

    int root_;
    Buffer<int> folders_;
    Buffer<char> rest_;
};

} // namespace jade::rt

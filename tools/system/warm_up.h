// Takes the page faults of a build in advance, in a process that is waiting for one.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <sys/types.h>

namespace jade::driver {

/// Maps in the pages of the executable, and fills the calling thread's heap with free pages. While this object lives,
/// the allocator does not give those back to the system.
class WarmMemory {
public:
    /// It stops early once `isIdle` gives false.
    explicit WarmMemory(llvm::function_ref<bool()> isIdle);
    WarmMemory(const WarmMemory&) = delete;
    WarmMemory& operator=(const WarmMemory&) = delete;
    ~WarmMemory();

private:
    /// Gives the previous setting.
    ssize_t setDecay(ssize_t milliseconds) const;

    /// The jemalloc arena of the thread.
    unsigned arena_ = 0;
    ssize_t usualDecay_ = 0;
};

} // namespace jade::driver

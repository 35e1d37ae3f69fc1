#pragma once

#include "runtime-rt/abi.h"
#include "runtime-rt/buffer.h"
#include "runtime-rt/spin_lock.h"

namespace jade::rt {

/// The objects in which refinements such as `Cache` keep their state, each under a key.
class States {
public:
    /// Gives a reference of the caller's own. Without a `fresh` object, that may be null.
    Object* find(Task* task, int64_t key, Object* fresh);
    /// What is asked for afterwards is not kept.
    void release(Task* task);

private:
    struct Entry {
        int64_t key;
        Object* object;
    };

    /// Guards all below.
    SpinLock lock_;
    /// Sorted.
    Buffer<Entry> entries_;
    bool isReleased_ = false;
};

} // namespace jade::rt

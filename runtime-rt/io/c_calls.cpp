// Calls of C functions. Each goes through an adapter, which takes the arguments from a frame and leaves the result
// there.

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/scheduler/runtime.h"

#include <cstring>

namespace jade::rt {
namespace {

/// Gives its `errno`. It is not inlined, since the address of that changes when a task changes threads.
[[gnu::noinline]] int64_t run(Adapter adapter, char* frame) {
    errno = 0;
    adapter(frame);
    return errno;
}

int isFlagSet(void* flag) { return std::atomic_ref(*static_cast<uint64_t*>(flag)).load() != 0 ? 1 : 0; }

} // namespace

uint64_t jade_callC(Task* task, Adapter adapter, char* frame, int64_t /*size*/) {
    if (!adapter) return 0;
    task->errorOfC = static_cast<uint8_t>(run(adapter, frame));
    return 1;
}

uint64_t jade_callBlockingC(Task* task, Adapter adapter, char* frame, int64_t size) {
    if (!adapter) return 0;
    // The task's stack may be given to another while it waits.
    Buffer<char> copy;
    copy.append({frame, static_cast<size_t>(size)});
    task->errorOfC =
        static_cast<uint8_t>(task->runtime().blocking.run(task, [=, at = copy.begin()] { return run(adapter, at); }));
    std::copy(copy.begin(), copy.end(), frame);
    return 1;
}

uint64_t jade_flagReader(Task* /*task*/) { return reinterpret_cast<uintptr_t>(&isFlagSet); }

int64_t jade_errorOfC(Task* task) { return task->errorOfC; }

} // namespace jade::rt

// Calls of C functions. Each goes through an adapter, which takes the arguments from a frame and leaves the result
// there.

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/library/c_hooks.h"
#include "runtime-rt/scheduler/runtime.h"

#include <cstring>

namespace jade::rt {

uint64_t jade_callC(Task* task, Adapter adapter, char* frame, int64_t /*size*/) {
    if (!adapter) return 0;
    CallerOfC caller(*task);
    task->errorOfC = static_cast<uint8_t>(caller.run(adapter, frame));
    caller.settle(*task);
    return 1;
}

uint64_t jade_callBlockingC(Task* task, Adapter adapter, char* frame, int64_t size) {
    if (!adapter) return 0;
    // The task's stack may be given to another while it waits.
    Buffer<char> copy;
    copy.append({frame, static_cast<size_t>(size)});
    CallerOfC caller(*task);
    auto call = [=, at = copy.begin()] { return caller.run(adapter, at); };
    task->errorOfC = static_cast<uint8_t>(task->runtime().blocking.run(task, call));
    caller.settle(*task);
    std::copy(copy.begin(), copy.end(), frame);
    return 1;
}

int64_t jade_errorOfC(Task* task) { return task->errorOfC; }

} // namespace jade::rt

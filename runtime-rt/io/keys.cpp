// Makes the keys of a run, and hands them to the library.

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/scheduler/runtime.h"

#include <cstring>
#include <sys/auxv.h>
#include <sys/random.h>

namespace jade::rt {

Keys Keys::random() {
    std::array<uint64_t, 2> words{};
    // Early in a boot, or under a filter for system calls, only the 16 random bytes that each process starts with
    // exist.
    if (getrandom(words.data(), sizeof words, GRND_NONBLOCK) != sizeof words)
        std::memcpy(words.data(), std::bit_cast<const void*>(getauxval(AT_RANDOM)), sizeof words);
    return {words[0] | 1, words[1] | 1};
}

uint64_t jade_rootKey(Task* task) {
    const Runtime& runtime = task->runtime();
    return runtime.settings.hasRootKey && !task->context ? runtime.keys.root : 0;
}

uint64_t jade_isRootKey(Task* task, uint64_t key) { return key == task->runtime().keys.root ? 1 : 0; }

uint64_t jade_seal(Task* task) { return task->runtime().keys.seal; }

} // namespace jade::rt

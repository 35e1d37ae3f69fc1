// The intrinsics that compare, search, hash and classify text.

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/scheduler/worker.h"
#include "unicode_tables.h"

#define XXH_INLINE_ALL

#include <xxhash.h>

namespace jade::rt {

int64_t jade_compareBytes(Task* /*task*/, const char* a, const char* b, int64_t count) {
    return std::memcmp(a, b, count);
}

int64_t jade_findBytes(Task* /*task*/, const char* text, int64_t length, const char* wanted, int64_t count) {
    const void* found = count == 1 ? std::memchr(text, *wanted, length) : memmem(text, length, wanted, count);
    return found ? static_cast<const char*>(found) - text : -1;
}

uint64_t jade_hashBytes(Task* /*task*/, const char* bytes, int64_t count, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes, count, seed);
}

uint64_t jade_hashSeed(Task* task) {
    uint64_t next = ++task->worker().seedState;
    return XXH3_64bits(&next, sizeof next);
}

uint64_t jade_isLetter(Task* /*task*/, uint64_t character) { return unicode::isLetter(character) ? 1 : 0; }

uint64_t jade_casingOf(Task* /*task*/, uint64_t character) {
    if (unicode::isCaseIgnorable(character)) return 2;
    return unicode::isCased(character) ? 1 : 0;
}

uint64_t jade_upperCase(Task* /*task*/, uint64_t character) { return unicode::upperCase(character); }

uint64_t jade_lowerCase(Task* /*task*/, uint64_t character) { return unicode::lowerCase(character); }

} // namespace jade::rt

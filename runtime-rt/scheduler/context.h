#pragma once

#if __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
#endif

namespace jade::rt {

/// Saves the registers that a call preserves, and their address in `from`. Goes on with those at `to`.
/// A context that has never run gets `argument`.
extern "C" void jade_switch(char** from, char* to, void* argument); // NOLINT(readability-identifier-naming)

/// Sets up a stack so that switching to it calls `enter`, which must not return.
char* newContext(char* top, void (*enter)(void*));

/// ThreadSanitizer follows each context as a fiber. Without it, this is empty.
struct Fiber {
#if __has_feature(thread_sanitizer)
    void* state = nullptr;
    void adoptCurrent() { state = __tsan_get_current_fiber(); }
    void create() { state = __tsan_create_fiber(0); }
    void destroy() const { __tsan_destroy_fiber(state); }
    [[gnu::always_inline]] void enter() const { __tsan_switch_to_fiber(state, 0); }
#else
    void adoptCurrent() {}
    void create() {}
    void destroy() const {}
    void enter() const {}
#endif
};

} // namespace jade::rt

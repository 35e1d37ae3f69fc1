#pragma once

#include <span>

#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#elif __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
#endif

// What the sanitizers have to be told. In an ordinary build, none of this leaves any code.

namespace jade::rt {

/// Then every object, in an arena too, is a block of its own, whose bounds and life a sanitizer knows.
#ifdef JADE_ONLY_MALLOC
constexpr bool UsesOnlyMalloc = true;
#else
constexpr bool UsesOnlyMalloc = false;
#endif

/// A task, or the thread of a worker. `enter` comes before a switch to it, and `arrive` after that.
struct Fiber {
#if __has_feature(address_sanitizer)
    const void* bottom = nullptr;
    size_t size = 0;
    void adoptCurrent() {}
    void create(std::span<char> stack) { *this = {stack.data(), stack.size()}; }
    void destroy() const {}
    void enter() const { __sanitizer_start_switch_fiber(nullptr, bottom, size); }
    static void arrive(Fiber& from) { __sanitizer_finish_switch_fiber(nullptr, &from.bottom, &from.size); }
    /// For frames that leave their stack without returning: the marks between their variables would stay behind.
    static void forget(std::span<char> frames) { __asan_unpoison_memory_region(frames.data(), frames.size()); }
#elif __has_feature(thread_sanitizer)
    void* state = nullptr;
    void adoptCurrent() { state = __tsan_get_current_fiber(); }
    void create(std::span<char> /*stack*/) { state = __tsan_create_fiber(0); }
    void destroy() const { __tsan_destroy_fiber(state); }
    [[gnu::always_inline]] void enter() const { __tsan_switch_to_fiber(state, 0); }
    static void arrive(Fiber& /*from*/) {}
    static void forget(std::span<char> /*frames*/) {}
#else
    void adoptCurrent() {}
    void create(std::span<char> /*stack*/) {}
    void destroy() const {}
    void enter() const {}
    static void arrive(Fiber& /*from*/) {}
    static void forget(std::span<char> /*frames*/) {}
#endif
};

} // namespace jade::rt

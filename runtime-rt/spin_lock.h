#pragma once

#include <atomic>
#include <sched.h>

namespace jade::rt {

/// For sections of a few instructions, which never wait for anything else.
class SpinLock {
public:
    void lock() {
        constexpr int SpinsBeforeYielding = 200;
        while (isHeld_.exchange(true, std::memory_order_acquire))
            // The holder may have lost its processor.
            for (int spins = 0; isHeld_.load(std::memory_order_relaxed); ++spins)
                if (spins > SpinsBeforeYielding) sched_yield();
    }
    void unlock() { isHeld_.store(false, std::memory_order_release); }

private:
    std::atomic<bool> isHeld_ = false;
};

} // namespace jade::rt

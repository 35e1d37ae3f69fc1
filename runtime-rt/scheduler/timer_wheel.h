#pragma once

#include "runtime-rt/ring.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace jade::rt {

struct Task;

struct Timer {
    Timer* previous = nullptr;
    Timer* next = nullptr;
    Task* task = nullptr;
    uint64_t tick = 0;
    uint32_t level = 0;
    /// It is a `TimeLimit`, which does not end a wait, but interrupts whatever the task is doing.
    bool isLimit = false;
};

/// Wheels of 64 slots, each 64 times coarser than the one before. Adding and removing take constant time.
///
/// A timer sits in the wheel of the highest digit in which its tick differs from the present. When its slot's time
/// comes, it moves to a finer wheel or fires.
class TimerWheel {
public:
    static constexpr uint64_t Never = UINT64_MAX;

    void add(Timer* timer) {
        timer->tick = std::clamp(timer->tick, now_, LastTick);
        timer->level = (std::bit_width((timer->tick ^ now_) | 1) - 1) / DigitBits;
        slots_[timer->level][digitOf(timer)].push(timer);
        occupied_[timer->level] |= uint64_t{1} << digitOf(timer);
    }

    void remove(Timer* timer) {
        Ring<Timer>& slot = slots_[timer->level][digitOf(timer)];
        slot.remove(timer);
        if (!slot.first()) occupied_[timer->level] &= ~(uint64_t{1} << digitOf(timer));
    }

    /// No timer fires before this tick.
    uint64_t nextTick() const {
        const Timer* timer = earliest();
        return timer ? timer->tick >> DigitBits * timer->level << DigitBits * timer->level : Never;
    }

    /// Takes a timer that is due at a tick, earliest first. Null if there is none.
    Timer* takeDue(uint64_t tick) {
        while (nextTick() <= tick) {
            now_ = nextTick();
            uint32_t level = earliest()->level;
            Ring<Timer>& slot = slots_[level][digitOf(earliest())];
            while (Timer* timer = slot.first()) {
                remove(timer);
                if (level == 0) return timer;
                add(timer);
            }
        }
        return nullptr;
    }

private:
    static constexpr uint32_t DigitBits = 6;
    static constexpr uint32_t Levels = 8;
    static constexpr uint64_t LastTick = (uint64_t{1} << DigitBits * Levels) - 1;

    static uint32_t digitOf(const Timer* timer) { return timer->tick >> DigitBits * timer->level & 63; }

    /// One in the slot whose time comes first.
    const Timer* earliest() const {
        for (uint32_t level = 0; level < Levels; ++level)
            if (occupied_[level] != 0) return slots_[level][std::countr_zero(occupied_[level])].first();
        return nullptr;
    }

    uint64_t now_ = 0;
    std::array<uint64_t, Levels> occupied_{};
    std::array<std::array<Ring<Timer>, 64>, Levels> slots_{};
};

} // namespace jade::rt

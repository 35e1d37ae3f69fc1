#pragma once

// A time limit cancels its own task, and takes that back once the task has unwound as far as the limit.
//
// A limit can begin where cancellation is put off, as under a lock or in cleanup code. It still has to end its own
// call, while nothing from outside may. Such a limit is a *shelter*: until it ends, it keeps the task's other reasons
// to unwind, and the task counts as cancellable.

#include "runtime-rt/scheduler/task.h"
#include "runtime-rt/scheduler/timer_wheel.h"

namespace jade::rt {

struct TimeLimit : Timer {
    /// The task's shelter and state of cancellation outside the call that it limits.
    TimeLimit* outerShelter = nullptr;
    CancellationState outerState{};

    bool isShelter = false;
    /// Of a shelter, under the task's lock: the `interruptions` of the code around it.
    uint16_t putOff = 0;
    /// Of a shelter: the locks that were held when it began, and how much cleanup code has begun in it and not ended.
    uint16_t outerLocks = 0;
    uint32_t cleanups = 0;

    /// If it is the timer of a `Deadline`: what it sets, in place of cancelling anything by itself.
    bool* hasPassed = nullptr;

    /// When its time is up. If it gives true, the caller must make the task run.
    bool expire();
    /// Under the task's lock.
    void beginShelter(Task& sheltered);
    void endShelter(Task& sheltered) const;
};

} // namespace jade::rt

#pragma once

#include "runtime-rt/scheduler/task.h"

namespace jade::rt {

/// The part of a task's stack that the code of one context uses, and what an isolated context pays for that.
///
/// The task's stack limit lies where the paid part ends, so the ordinary stack check finds out when more is committed.
/// A guest's part ends well above the bottom, which leaves the host's handlers a stack of their own below it.
class StackAccount {
public:
    explicit StackAccount(Context* meter) : meter(meter) {}

    /// Null if nobody pays.
    Context* const meter;

    /// By the task: the part begins where the task is now. A `Drop` method always gets some room.
    void begin(Task& task, bool isGuests, bool isForDrop);
    /// For a task that has its stack to itself, whose first pages would not be committed without it.
    void payForFirstPages(Task& task);
    void end(Task& task);

    uintptr_t limit(const Task& task) const;
    /// Pays for the stack down to this frame. Past the budget, the task traps at its next check.
    void extendTo(Task& task, uintptr_t frame);
    /// Gives what lies far below the task's frames to the system, and to the budget. Whether there was such a part.
    bool trim(Task& task) { return coveredBytes_ > SlackBytes && trimIfShallow(task); }

private:
    static constexpr size_t StepBytes = size_t{8} << 10;
    static constexpr size_t SlackBytes = size_t{32} << 10;

    bool trimIfShallow(Task& task);
    void cover(Task& task, size_t bytes);

    /// The addresses between which the frames lie. The floor 0 stands for that of the stack.
    uintptr_t top_ = 0;
    uintptr_t floor_ = 0;
    /// How far below the top the limit is.
    size_t coveredBytes_ = StepBytes;
    size_t paidBytes_ = 0;
};

} // namespace jade::rt

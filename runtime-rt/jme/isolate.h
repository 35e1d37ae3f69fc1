#pragma once

// What the runtime keeps for an isolated context, besides its `Context`. scheduler/isolation.h says how it is used.

#include "runtime-rt/scheduler/task.h"

namespace jade::rt {

/// The moment at which code outside an isolated context has cancelled tasks of it.
struct StopRequest {
    static constexpr uint32_t Nobody = UINT32_MAX;

    int64_t time = 0;
    /// The number of isolated contexts around the code that has asked. It can stop only code that lies deeper.
    uint32_t depth = Nobody;

    /// Of two requests, the one from further out counts, and else the first.
    void merge(StopRequest other) {
        if (other.depth < depth) *this = other;
    }
};

struct Isolate {
    Isolate(Context* context, Isolate* outer, int64_t grace)
        : context(context), outer(outer), depth(depthOf(outer) + 1), grace(grace), timeForDrops(grace) {}

    /// Its owner, which keeps `outer` alive too.
    Context* const context;
    Isolate* const outer;
    const uint32_t depth;
    /// How many nanoseconds its tasks get to end by themselves.
    const int64_t grace;
    /// What is left of that for the `Drop` methods that other contexts' tasks run for it.
    std::atomic<int64_t> timeForDrops;
    std::atomic<bool> hasEnded = false;
    /// As `Runtime::poisonedLocksInUse`, for its own requests.
    std::atomic<int64_t> poisonedLocksInUse = 0;

    /// Null stands for the program's own code, outside all isolated contexts.
    static uint32_t depthOf(const Isolate* isolate) { return isolate ? isolate->depth : 0; }
    /// Whether `inner` is `around`, or lies within it. Each may be null.
    static bool encloses(const Isolate* around, const Isolate* inner);
    /// The one around it, or itself, that has this depth.
    Isolate& atDepth(uint32_t wanted);

    /// Whether a trap of code in `isolate`, which may be null, goes to standard error now. A context without `Console`
    /// gets only so many reports a minute, those of the contexts in it included.
    static bool admitsReport(Isolate* isolate, Runtime& runtime);

    /// Counts a new task here and further out. Gives the request that has ended one of those contexts, if any.
    StopRequest addTask();
    void removeTask(Worker& worker);
    /// For a context that is neither derived nor ended yet, and has this as the nearest isolated one around it.
    void addMember(Context* member);
    void removeMember(Context* member);
    /// Stops all its tasks, waits for them, and ends the contexts in it that its own code has left running.
    void end(Task& caller);

    /// Bracket a call on a thread of the blocking pool. The first waits while it has its share of those.
    void beginBlockingCall(Task& task);
    void endBlockingCall(Task& task);

private:
    /// Guards all below.
    SpinLock lock_;
    StopRequest endedBy_;
    int64_t taskCount_ = 0;
    WaitQueue awaitingNoTask_;
    /// It does not hold them: each leaves when it ends or is freed.
    Buffer<Context*> members_;
    int64_t blockingCalls_ = 0;
    WaitQueue awaitingThread_;
    /// How many traps it has had in the minute that ends then.
    int64_t recentTraps_ = 0;
    int64_t minuteEnd_ = 0;
};

/// Whether a context may keep a descriptor that it has just opened. The last quarter is not for isolated ones.
bool mayKeepDescriptor(const Context* owner, int descriptor);
bool isDescriptorForGuests(int descriptor);

} // namespace jade::rt

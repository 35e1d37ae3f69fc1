#pragma once

#include "runtime-rt/abi.h"
#include "runtime-rt/buffer.h"
#include "runtime-rt/ring.h"
#include "runtime-rt/sanitizers.h"
#include "runtime-rt/scheduler/context.h"
#include "runtime-rt/spin_lock.h"

#include <cerrno>

namespace jade::rt {

struct Confinement;
class CycleCollector;
struct Engine;
struct Runtime;
class Stack;
struct TimeLimit;
class Worker;

/// How a wait ends, unless what it waited for has happened.
constexpr int32_t Interrupted = -EINTR;
constexpr int32_t TimedOut = -ETIMEDOUT;
constexpr int64_t NoDeadline = INT64_MAX;

/// Each parked task records why, for the report of a deadlock.
enum class WaitReason : uint8_t { Join, Send, Receive, Select, Lock, Outside };
enum class Outcome : uint8_t { Returned, Cancelled, Trapped, Running };

/// When a task that can run gets its turn.
enum class Turn : uint8_t {
    /// As soon as the running one waits, which a task that has woken another usually is about to do.
    Next,
    /// Newest first, so that a tree of tasks is walked depth first and stays small.
    Soon,
    /// Oldest first: after a timer, I/O or a cancellation.
    Last,
    /// Oldest first too, but among those that have had their time slice, or have given it up.
    AfterSlice,
};

/// Where a cancellation may unwind a task. Each has fewer places than the one before.
enum class CancellationPoints : uint8_t { WaitsAndChecks, Waits, None };

/// How a task stands towards its cancellation. Only the task itself uses this; cancellation.cpp has the rules.
struct CancellationState {
    /// The stack checks that it has passed although it was cancelled.
    uint8_t passedCalls = 0;
    /// How many more loop polls it may pass although it is cancelled.
    uint8_t spareRounds : 2 = 0;
    /// It has passed one of those, so it begins no further operation.
    bool hasPassedLoop : 1 = false;
    /// The exit of a group, which cannot unwind, has cancelled the group's tasks because this one is cancelled.
    bool isCutShort : 1 = false;
    CancellationPoints points : 2 = CancellationPoints::WaitsAndChecks;
};

/// A trap or cancellation on its way out.
struct TrapRecord {
    static constexpr size_t KeptFrames = 32;

    bool isCancellation = false;
    /// The action of a lock that it has last come out of had not changed the guarded value.
    bool leavesValueUnchanged = false;
    Buffer<char> message;
    /// The innermost site outside the standard library.
    const Site* position = nullptr;
    /// Innermost first. Calls from one site to itself count as one frame.
    struct Frame {
        const Site* site;
        uint32_t repeats;
    };
    Buffer<Frame> frames;
    size_t furtherFrames = 0;
};

/// A task in the queue of something that it waits for. The lock of that thing guards it.
struct Waiter {
    Waiter* previous = nullptr;
    Waiter* next = nullptr;
    /// Null once this is what has woken the task.
    Task* task = nullptr;
    /// For a channel, where the item is or goes.
    char* item = nullptr;
};
using WaitQueue = Ring<Waiter>;

/// A million of these may be parked at once, so every byte counts.
struct Task : TaskHeader {
    /// Each can be ended by more than the one before: by what it waits for, by a termination, by a cancellation.
    enum class Waiting : uint8_t { No, Yes, UntilTerminated, Interruptibly };
    static constexpr uint16_t Cancellation = 1, ExpiredLimit = 2;
    /// Enough to leave a nest of loops whose last round has done the operation.
    static constexpr uint8_t RoundsAfterOperation = 3;

    /// In the list of live tasks of the worker `home`, under that list's lock.
    Task* previous = nullptr;
    Task* next = nullptr;
    /// Null for the default engine.
    Engine* engine = nullptr;
    /// Null until it first runs; then the same for life.
    Stack* stack = nullptr;
    char* stackPointer = nullptr;
    /// Its frames, while another task has the stack.
    Object* saved = nullptr;
    /// The lower end of the interpreter's frames. Null until it first runs.
    char* frames = nullptr;
    TrapRecord* trap = nullptr;

    /// Nothing may point into a parked task's stack, so what others reach while it waits is here.
    Waiter waiter;
    std::array<char, 16> mail;
    /// Under `lock`, as is the change of `outcome`.
    WaitQueue joiners;
    /// Objects that wait to be destroyed or shared, so that a long chain needs no deep stack.
    Buffer<Object*>* pending = nullptr;
    /// Null until it changes an object in a way that can close a cycle.
    CycleCollector* cycles = nullptr;
    /// The innermost time limit that has begun where cancellation was put off. It changes under `lock`.
    TimeLimit* shelter = nullptr;
    /// Null unless it runs code of an isolated context, or has been called from such. It changes under `lock`.
    Confinement* confinement = nullptr;

    /// Written by whoever has ended the wait.
    int16_t wakeCode = 0;
    uint16_t home = 0;
    uint16_t depth = 0;
    uint16_t heldLocks = 0;
    /// How many fields and captured variables it has passed `inout` that a `Drop` method of a cycle could touch.
    uint32_t lentVariables = 0;
    /// The sum of its reasons to unwind.
    std::atomic<uint16_t> interruptions = 0;
    mutable SpinLock lock;
    /// Whoever changes this back to No wakes the task, and nobody else.
    std::atomic<Waiting> waiting = Waiting::No;
    std::atomic<Outcome> outcome = Outcome::Running;

    std::atomic<bool> isDeadlocked = false;
    std::atomic<bool> isAskedAbout = false;
    /// The task itself while it runs, and its handle.
    std::atomic<uint8_t> holders = 2;
    WaitReason reason = WaitReason::Outside;
    bool isShielded = false;
    bool isUnwinding = false;
    /// It has taken its context over the budget, and traps at its next check.
    bool isOverBudget = false;
    /// It waits for its turn, but still counts as one of its engine's that run.
    bool isAdmitted = false;
    /// It belongs to an isolated context. This is set before any other thread can see the task.
    bool isGuest = false;
    /// The `errno` of its last call of C. Linux has none above 133.
    uint8_t errorOfC = 0;
    CancellationState cancellation;
    [[no_unique_address]] Fiber fiber;

    /// The one that runs it now. That can change at every wait.
    Worker& worker() const;
    Runtime& runtime() const;
    Status run(Code function, void* parameter);
    bool isCancelled() const { return interruptions != 0; }
    bool putsOffCancellation() const {
        if (cancellation.points == CancellationPoints::None) return true;
        return shelter ? !isCancellableInShelter() : isShielded || heldLocks > 0;
    }
    bool isCancellable() const { return !putsOffCancellation() || (confinement && isOutOfPatience()); }
    /// At a wait.
    bool mustUnwind() const { return isCancelled() && isCancellable(); }

    // cancellation.cpp
    /// Whether stack checks and loop polls have to look at its cancellation.
    bool isCancelledAtChecks() const {
        return mustUnwind() && cancellation.points == CancellationPoints::WaitsAndChecks;
    }
    /// Counts one check, and says whether the task unwinds there.
    bool unwindsAtCheck(bool isLoop);
    /// Call this before an operation that can take effect without a wait. If it is false, give `Interrupted` instead.
    bool beginOperation() {
        if (isCancelled() && refusesOperations()) [[unlikely]]
            return false;
        noteOperation();
        return true;
    }
    void noteOperation() {
        if (!cancellation.hasPassedLoop) cancellation.spareRounds = RoundsAfterOperation;
    }
    bool refusesOperations() const;

    // isolation.cpp
    bool isTerminated() const;
    /// Whether it has been terminated for so long that even the library's code has to unwind.
    bool isOutOfPatience() const;

    // time_limits.cpp
    bool isCancellableInShelter() const;
    /// Under `lock`: adds a reason to unwind the code in a shelter, or outside all. False if an inner one puts it off.
    bool addInterruption(uint16_t cause, const TimeLimit* within = nullptr);

    // waiting.cpp
    /// Whether it has gone over a budget of memory, and is to trap for that now.
    bool mustTrapForMemory() const;
    /// Whether it is in cleanup code of an isolated context that has used up the margin for that as well.
    bool isPastCleanupMargin() const;

    /// Call this before the task becomes visible to those that may wake it, and then `park`.
    void beginWait(WaitReason why, bool isInterruptible);
    /// Likewise for a wait that not even a termination ends.
    void beginUnbreakableWait();
    /// Until it is claimed; then see `wakeCode`.
    void park();
    void parkUntil(int64_t deadline);
    /// Begins a wait in one queue. The lock is held on entry, and released.
    void join(WaitQueue& queue, SpinLock& held, WaitReason why, bool isInterruptible);
    /// After that wait. Gives the code that it was woken with.
    int32_t leave(WaitQueue& queue, SpinLock& guarding);
    /// Joins, parks and leaves.
    int32_t waitIn(WaitQueue& queue, SpinLock& held, WaitReason why, int64_t deadline = NoDeadline,
                   bool isAlwaysInterruptible = false);
    /// If it is waiting, the caller alone must now make it run.
    bool claim(int32_t withCode, Waiting atLeast = Waiting::Yes);
    void cancel(Worker& by);
    /// Adds a reason to unwind, and tells the task. If it gives true, the caller must make the task run.
    bool interrupt(uint16_t cause, const TimeLimit* within = nullptr);
    /// Makes its next check call `jade_checkpoint`.
    void alert() { std::atomic_ref(stackLimit).store(UINTPTR_MAX); }
    void noteOverBudget() {
        isOverBudget = true;
        alert();
    }
    /// What `stackLimit` is when nobody wants its attention.
    uintptr_t trueLimit() const;
    void resetLimit();
};

/// Takes the first waiter whose task can be claimed.
Waiter* claimFirst(WaitQueue& queue, int32_t code);
/// Claims all in a queue, and makes them run.
void wakeAll(Worker& by, WaitQueue& queue, int32_t code, Turn turn = Turn::Next);

} // namespace jade::rt

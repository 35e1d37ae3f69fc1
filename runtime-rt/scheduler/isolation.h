#pragma once

// How the runtime keeps an isolated context, a *guest*, from hurting the code around it, its *host*.
//
// Termination. When the host cancels a guest's task, the task gets a deadline. Past that it is *terminated*: it unwinds
// at its next wait and at the next check in the program's own code, wherever cancellation is put off. Each function of
// the program that the library can call begins with a check, so no further `Drop` method, `exit` or callback gets to
// run. The library's own cleanup code does go on, since it is what releases handles and memory, but only for a while.
//
// Stranding. Nothing can take a thread out of a C function. A terminated task that stays in one is *stranded*: neither
// the end of its context nor that of the program waits for it. It keeps what it holds, and unwinds if the call returns.
//
// Crossings. One task can run code of several contexts: a guest calls its host's handler, or drops a value that the
// host has made, or the other way round. Each such stretch has a `Confinement` of its own, with its own part of the
// stack, and sees none of the caller's budget, cancellation or garbage.

#include "runtime-rt/jme/isolate.h"
#include "runtime-rt/scheduler/stack_account.h"
#include "runtime-rt/scheduler/time_limits.h"

namespace jade::rt {

/// When the guest code of a task is terminated.
struct Deadline {
    explicit Deadline(Task& task)
        : forGuest{{.task = &task, .isLimit = true}}, forHost{{.task = &task, .isLimit = true}} {
        forGuest.hasPassed = &hasPassed;
        forHost.hasPassed = &hasPassedForHost;
    }

    TimeLimit forGuest;
    /// When a handler of the host that the task is still in gets an ordinary cancellation.
    TimeLimit forHost;
    /// These change under the task's lock.
    StopRequest request;
    bool hasPassed = false;
    bool hasPassedForHost = false;
};

/// The terms on which a task runs the code of one context. A task that has never run a guest's code has none.
struct Confinement {
    enum class Kind : uint8_t {
        /// The whole life of a guest's task.
        GuestTask,
        /// A standard service or an authority. Its waits are the caller's, so they can be cancelled.
        ServiceCall,
        /// It runs to its end, whatever becomes of the caller.
        BridgeCall,
        /// The end of a value that another context has made.
        ForeignDrop,
    };

    Confinement(Kind kind, Context* context, Confinement* outer);

    const Kind kind;
    /// Whose code runs. Null for code outside all isolated contexts.
    Isolate* const isolate;
    /// That of the code which the task goes back to.
    Confinement* const outer;
    StackAccount stack;
    /// Set once, under the task's lock.
    std::atomic<bool> isTerminated = false;
    /// Until when the library may go on where cancellation is put off. 0 until the task notices its termination.
    int64_t patienceEnd = 0;

    // Of a guest's task, in isolation.cpp.
    /// Completes one that `newTask` has made, before it first runs. `request` is what has cancelled it at its birth, if
    /// anything.
    static void admit(Task& spawner, Task& task, StopRequest request);
    /// The isolated context that a task belongs to, or null. Only the task itself may ask, or a holder of its lock.
    static Isolate* homeOf(const Task& task);
    /// From any thread, before the task is cancelled. Gives it a deadline if the request comes from outside its
    /// context.
    static void requestStop(Worker& by, Task& task, StopRequest request);
    /// By the task: it gives up on its blocking call; and that call has returned after all.
    static void strand(Task& task);
    static void unstrand(Task& task);
    /// From any thread. It stays true after `unstrand`.
    static bool hasBeenStranded(const Task& task);
    /// When the task has ended; and when its last handle is gone.
    static void retire(Worker& worker, Task& task);
    static void forget(Task& task);
    /// Under the task's lock: acts on the deadlines that have passed. If it gives true, the caller must make it run.
    static bool enforceDeadlines(Task& task);

    // Of a crossing, in crossings.cpp. The task's context is already that of the code to be run.
    static void beginCrossing(Task& task, Kind kind);
    static void endCrossing(Task& task);
    /// Whether the task is to run although its engine is paused or full, since the host could be waiting for it.
    bool passesEngine(const Task& task);
    /// Takes a dying object off the list of a cycle collector that a crossing has set aside. Whether one had it.
    bool forgetCandidate(Object* object) const;

private:
    /// What a crossing has set aside of the task.
    struct Suspended {
        Buffer<Object*>* pending;
        CycleCollector* cycles;
        uint32_t lentVariables;
        uint16_t depth;
        uint16_t heldLocks;
        CancellationPoints points;
        bool isShielded;
        bool isOverBudget;
    };

    static Confinement& outermostOf(const Task& task);
    /// Under `deadlineLock_`, or by the task itself for a crossing. True if the caller must make the task run.
    bool setDeadline(Runtime& runtime, Task& task, StopRequest request, int64_t grace);
    void cancelTimers(Runtime& runtime);

    /// Changes under the task's lock.
    Deadline* deadline_ = nullptr;
    /// Of a guest's task: guards the timers of its deadline, and `hasRetired_`. It is taken before the timers' lock.
    SpinLock deadlineLock_;
    bool hasRetired_ = false;
    /// Of a guest's task, under the task's lock.
    bool hasBeenStranded_ = false;
    /// Of a guest's task: what it is charged for its own records. It holds its context meanwhile.
    size_t recordBytes_ = 0;

    /// Of a crossing: keeps the caller's cancellation, if it `isShelter`.
    TimeLimit shelter_;
    /// The task's shelter when the code of the crossing began.
    TimeLimit* firstShelter_ = nullptr;
    Suspended suspended_{};
    bool hasPassedEngine_ = false;
    /// Of a crossing with a deadline.
    int64_t startTime_ = 0;

    friend StopRequest stopRequestOf(const Task& task);
};

/// The isolated context whose code a task is running, or null.
inline Isolate* isolateOf(const Task& task) { return task.confinement ? task.confinement->isolate : nullptr; }

/// What a cancellation by this task amounts to. One that has a deadline itself passes that on.
StopRequest stopRequestOf(const Task& task);

} // namespace jade::rt

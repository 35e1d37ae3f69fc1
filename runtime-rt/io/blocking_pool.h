#pragma once

#include "runtime-rt/scheduler/task.h"
#include "runtime-rt/threads.h"

#include <optional>

namespace jade::rt {

/// Threads for calls that block, so that a task waits for them and its worker does not.
class BlockingPool {
public:
    /// Gives the call's result. The task's stack may move meanwhile, so the call holds no pointer into it.
    template <typename Call> int64_t run(Task* task, Call call) {
        if (isAlone(task)) return call();
        struct CallJob : Job {
            explicit CallJob(Call call) : call(call) {}
            Call call;
        };
        auto* job = create<CallJob>(call);
        job->execute = [](Job* self) -> int64_t { return static_cast<CallJob*>(self)->call(); };
        task->isGuest ? awaitForGuest(task, job) : await(task, job);
        int64_t result = job->result;
        dispose(job);
        return result;
    }

    void stop();

private:
    struct Job {
        Job* previous = nullptr;
        Job* next = nullptr;
        Task* task = nullptr;
        Worker* worker = nullptr;
        int64_t (*execute)(Job*) = nullptr;
        int64_t result = 0;
        /// Of the task, when it stops watching, and the thread, when it is done: the second knows that it has to wake.
        std::atomic<bool> isClaimed = false;
        /// A guest's task waits here, under `guestLock_`, since a termination can wake it before the call is over. Only
        /// the thread sets `isClaimed` then.
        WaitQueue guestWaiter;
        /// Under `lock_`: the thread, while it is in the call; and whether that has lost its priority.
        std::optional<pthread_t> thread;
        bool isDemoted = false;
    };

    /// Whether blocking its worker keeps no other task from running, or must not change the order of tasks.
    static bool isAlone(const Task* task);
    /// Hands the job to a thread. True if it is over already.
    bool submit(Task* task, Job* job);
    void await(Task* task, Job* job);
    /// An isolated context has a share of threads of its own, and so takes none of the others'.
    void awaitForGuest(Task* task, Job* job);
    /// Parks a guest's task once. Whether the job is over.
    bool parkGuest(Task* task, Job* job, Task::Waiting how, int64_t deadline);
    /// Lets the job's thread run only when nothing else wants the core.
    void demote(Job* job);
    void serve();
    /// Tells the job's task that it is over. After this the job may be gone.
    void announceEnd(Job* job);
    /// Spins for a short while.
    static bool happensSoon(auto condition);

    /// A thread has just finished a job and watches for the next, so that needs no waking.
    std::atomic<bool> isWatching_ = false;
    std::atomic<size_t> queued_ = 0;
    std::atomic<size_t> guestJobs_ = 0;
    SpinLock guestLock_;

    /// Guards all below.
    Mutex lock_;
    Condition jobArrived_;
    Ring<Job> jobs_;
    Buffer<pthread_t> threads_;
    size_t unfinished_ = 0;
    bool isStopped_ = false;
};

} // namespace jade::rt

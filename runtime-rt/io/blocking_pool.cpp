#include "runtime-rt/scheduler/isolation.h"
#include "runtime-rt/scheduler/runtime.h"

namespace jade::rt {
namespace {

constexpr size_t MostThreads = 64;
/// Most such calls take far less than waking a thread does, and come in series, as for the rows of a query.
constexpr int64_t WatchNanoseconds = 30'000;
/// How long a terminated task's call may go on before the host stops waiting for it.
constexpr int64_t CallPatience = 1'000'000'000;

} // namespace

bool BlockingPool::isAlone(const Task* task) {
    return !task->runtime().hasSpawned || task->runtime().isDeterministic();
}

bool BlockingPool::happensSoon(auto condition) {
    for (int64_t until = systemTime(CLOCK_MONOTONIC) + WatchNanoseconds; !condition();)
        if (systemTime(CLOCK_MONOTONIC) > until) return false;
    return true;
}

bool BlockingPool::submit(Task* task, Job* job) {
    Worker& worker = task->worker();
    // A loop of blocking calls refuses none of them, so it has to unwind at its next round.
    task->cancellation.spareRounds = 0;
    job->task = task;
    job->worker = &worker;
    bool isWatched = false;
    {
        Guard guard(lock_);
        jobs_.push(job);
        isWatched = isWatching_.exchange(false);
        ++queued_;
        pthread_t thread{};
        if (++unfinished_ > threads_.size() && threads_.size() < MostThreads + guestJobs_ &&
            startThread<&BlockingPool::serve>(thread, this))
            threads_.push(thread);
        if (threads_.empty()) exitOutOfMemory();
        if (!isWatched) jobArrived_.wakeOne();
    }
    return isWatched && !worker.hasWork() && happensSoon([&] { return job->isClaimed.load(); });
}

void BlockingPool::await(Task* task, Job* job) {
    if (submit(task, job)) return;
    EventLoop& events = task->runtime().events;
    // The call uses the task's buffers, so the task cannot go before it is over.
    task->beginUnbreakableWait();
    ++events.outsideWaits;
    job->isClaimed.exchange(true) ? void(task->claim(0)) : task->park();
    --events.outsideWaits;
}

void BlockingPool::awaitForGuest(Task* task, Job* job) {
    Isolate& guest = Confinement::homeOf(*task)->atDepth(1);
    guest.beginBlockingCall(*task);
    ++guestJobs_;
    EventLoop& events = task->runtime().events;
    bool isOver = submit(task, job) || parkGuest(task, job, Task::Waiting::UntilTerminated, NoDeadline) ||
                  parkGuest(task, job, Task::Waiting::Yes, events.now() + CallPatience);
    if (!isOver) {
        demote(job);
        Confinement::strand(*task);
        while (!parkGuest(task, job, Task::Waiting::Yes, NoDeadline)) {
        }
        Confinement::unstrand(*task);
    }
    --guestJobs_;
    guest.endBlockingCall(*task);
}

bool BlockingPool::parkGuest(Task* task, Job* job, Task::Waiting how, int64_t deadline) {
    {
        Guard guard(guestLock_);
        if (job->isClaimed) return true;
        task->waiter.task = task;
        job->guestWaiter.push(&task->waiter);
        how == Task::Waiting::Yes ? task->beginUnbreakableWait() : task->beginWait(WaitReason::Outside, false);
    }
    ++task->runtime().events.outsideWaits;
    task->parkUntil(deadline);
    --task->runtime().events.outsideWaits;
    task->leave(job->guestWaiter, guestLock_);
    return job->isClaimed;
}

void BlockingPool::demote(Job* job) {
    Guard guard(lock_);
    sched_param priority{};
    job->isDemoted = job->thread && pthread_setschedparam(*job->thread, SCHED_IDLE, &priority) == 0;
}

void BlockingPool::announceEnd(Job* job) {
    auto [task, worker] = std::pair(job->task, job->worker);
    bool mustRun = false;
    if (task->isGuest) {
        Guard guard(guestLock_);
        mustRun = claimFirst(job->guestWaiter, 0) != nullptr;
        job->isClaimed = true;
    } else {
        mustRun = job->isClaimed.exchange(true) && task->claim(0);
    }
    if (mustRun) worker->schedule(task, Turn::Last);
}

void BlockingPool::serve() {
    Guard guard(lock_);
    while (!isStopped_) {
        Job* job = jobs_.pop();
        if (!job) {
            jobArrived_.wait(lock_);
            continue;
        }
        --queued_;
        job->thread = pthread_self();
        lock_.unlock();
        job->result = job->execute(job);
        lock_.lock();
        job->thread.reset();
        --unfinished_;
        // A thread cannot get its priority back, so it leaves the pool. `stop` may be joining it already.
        if (job->isDemoted && !isStopped_) {
            *std::ranges::find(threads_, pthread_self()) = threads_.end()[-1];
            threads_.pop();
            pthread_detach(pthread_self());
            // With the lock held, the pool and the runtime outlast this.
            return announceEnd(job);
        }
        // With one core, watching would only keep the task from running.
        bool watches =
            jobs_.first() == nullptr && job->worker->runtime.workers().size() > 1 && !isWatching_.exchange(true);
        lock_.unlock();
        announceEnd(job);
        if (watches) happensSoon([&] { return queued_.load() > 0; });
        lock_.lock();
        if (watches) isWatching_ = false;
    }
}

void BlockingPool::stop() {
    lock_.lock();
    isStopped_ = true;
    jobArrived_.wakeAll();
    lock_.unlock();
    while (!threads_.empty()) pthread_join(threads_.pop(), nullptr);
}

} // namespace jade::rt

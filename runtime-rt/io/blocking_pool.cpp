#include "runtime-rt/scheduler/isolation.h"
#include "runtime-rt/scheduler/runtime.h"

namespace jade::rt {
namespace {

constexpr size_t MostThreads = 64;
/// Most such calls take far less than waking a thread does, and come in series, as for the rows of a query.
constexpr int64_t WatchNanoseconds = 30'000;

} // namespace

bool BlockingPool::isAlone(const Task* task) {
    return !task->runtime().hasSpawned || task->runtime().isDeterministic();
}

bool BlockingPool::happensSoon(auto condition) {
    for (int64_t until = systemTime(CLOCK_MONOTONIC) + WatchNanoseconds; !condition();)
        if (systemTime(CLOCK_MONOTONIC) > until) return false;
    return true;
}

void BlockingPool::await(Task* task, Job* job) {
    EventLoop& events = task->runtime().events;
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
    if (isWatched && !worker.hasWork() && happensSoon([&] { return job->isClaimed.load(); })) return;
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
    await(task, job);
    --guestJobs_;
    guest.endBlockingCall(*task);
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
        lock_.unlock();
        job->result = job->execute(job);
        auto [task, worker] = std::pair(job->task, job->worker);
        lock_.lock();
        --unfinished_;
        // With one core, watching would only keep the task from running.
        bool watches = jobs_.first() == nullptr && worker->runtime.workers().size() > 1 && !isWatching_.exchange(true);
        lock_.unlock();
        // After this the job may be gone.
        if (job->isClaimed.exchange(true) && task->claim(0)) worker->schedule(task, Turn::Last);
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

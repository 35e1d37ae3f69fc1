#include "runtime-rt/scheduler/runtime.h"

namespace jade::rt {
namespace {

constexpr long SliceNanoseconds = 2'000'000;

} // namespace

bool Idlers::beginSearch(size_t workerCount) {
    if (2 * searching_.load() >= workerCount) return false;
    ++searching_;
    return true;
}

void Idlers::endSearch(bool hasFound) {
    if (--searching_ == 0 && hasFound) notify();
}

void Idlers::wakeOne() {
    Guard guard(lock_);
    if (sleeping_ > 0)
        workArrived_.wakeOne();
    else if (isPolling_)
        runtime_.events.interrupt();
    else
        isWaking_ = false;
}

void Idlers::wait(Worker& worker) {
    // A server's last words must not stay in the buffer for as long as it has nothing to do.
    runtime_.console.startFlush();
    worker.tidy(true);
    std::span<Worker* const> workers = runtime_.workers();
    lock_.lock();
    // Counted first, so that work that is queued after this look brings a `notify` that sees it.
    bool isLast = ++idle_ == workers.size();
    bool hasWork = worker.hasWork() || (searching_ == 0 && std::ranges::any_of(workers, &Worker::hasWork));
    bool mayWait = !hasWork && !runtime_.isStopped;
    bool isStuck =
        mayWait && isLast && !runtime_.events.isExpectingAny() && std::ranges::none_of(workers, &Worker::hasWork);
    bool polls = mayWait && !isStuck && !isPolling_;
    EventBatch batch;
    if (polls) {
        isPolling_ = true;
        lock_.unlock();
        runtime_.events.wait(batch);
        lock_.lock();
        isPolling_ = false;
    } else if (mayWait && !isStuck) {
        ++sleeping_;
        workArrived_.wait(lock_);
        --sleeping_;
    }
    --idle_;
    isWaking_ = false;
    if (std::exchange(isMonitorAsleep_, false)) monitorNeeded_.wakeOne();
    lock_.unlock();
    if (polls) runtime_.events.dispatch(worker, batch);
    if (isStuck) runtime_.resolveDeadlock(worker);
}

void Idlers::startMonitor() {
    hasMonitor_ = startThread<&Idlers::monitor>(monitorThread_, this);
    if (!hasMonitor_) exitOutOfMemory();
}

void Idlers::monitor() {
    lock_.lock();
    while (!runtime_.isStopped) {
        isMonitorAsleep_ = idle_ == runtime_.workers().size();
        isMonitorAsleep_ ? monitorNeeded_.wait(lock_) : monitorNeeded_.waitAtMost(lock_, SliceNanoseconds);
        // The worker that was in the poller may have left it for a task that does not give way.
        if (!isPolling_ && sleeping_ > 0) workArrived_.wakeOne();
        // Workers take this lock while they hold a stack's.
        lock_.unlock();
        for (Worker* worker : runtime_.workers()) worker->tick();
        lock_.lock();
    }
    lock_.unlock();
}

void Idlers::wakeAll() {
    Guard guard(lock_);
    workArrived_.wakeAll();
    if (isPolling_) runtime_.events.interrupt();
}

void Idlers::stop() {
    Guard guard(lock_);
    runtime_.isStopped = true;
    workArrived_.wakeAll();
    monitorNeeded_.wakeOne();
    if (isPolling_) runtime_.events.interrupt();
}

void Idlers::joinMonitor() {
    if (std::exchange(hasMonitor_, false)) pthread_join(monitorThread_, nullptr);
}

} // namespace jade::rt

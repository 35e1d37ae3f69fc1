#pragma once

#include "runtime-rt/threads.h"

#include <atomic>
#include <cstddef>

namespace jade::rt {

struct Runtime;
class Worker;

/// The workers that have nothing to run, and the monitor thread that ends the time slices of the others.
///
/// One idle worker waits in the poller, so that a ready socket is served by the thread that learns of it. New work
/// wakes a worker only if none is searching already; one that finds work wakes the next.
class Idlers {
public:
    explicit Idlers(Runtime& runtime) : runtime_(runtime) {}

    /// After a task was queued.
    void notify() {
        if (idle_.load() > 0 && searching_.load() == 0 && !isWaking_.load() && !isWaking_.exchange(true)) wakeOne();
    }
    /// False if enough others are searching.
    bool beginSearch(size_t workerCount);
    void endSearch(bool hasFound);
    /// Until there may be work. If there never can be, this resolves the deadlock.
    void wait(Worker& worker);

    /// So that they look at their chores.
    void wakeAll();

    void startMonitor();
    /// Wakes all for the end of the program.
    void stop();
    void joinMonitor();

private:
    void wakeOne();
    void monitor();

    Runtime& runtime_;
    alignas(64) std::atomic<size_t> idle_ = 0;
    std::atomic<size_t> searching_ = 0;
    /// A worker has been woken and has not got going yet.
    std::atomic<bool> isWaking_ = false;

    /// Guards all below, and changes of `idle_`.
    alignas(64) Mutex lock_;
    Condition workArrived_;
    Condition monitorNeeded_;
    size_t sleeping_ = 0;
    bool isPolling_ = false;
    bool isMonitorAsleep_ = false;
    bool hasMonitor_ = false;
    pthread_t monitorThread_{};
};

} // namespace jade::rt

#pragma once

#include "runtime-rt/io/poller.h"
#include "runtime-rt/scheduler/task.h"
#include "runtime-rt/scheduler/timer_wheel.h"
#include "runtime-rt/threads.h"

#include <ctime>

namespace jade::rt {

int64_t systemTime(clockid_t clock);

/// What can wake a task from outside: time and I/O. It has no thread; the workers turn it.
class EventLoop {
public:
    explicit EventLoop(Runtime& runtime) : runtime_(runtime) {}

    /// In nanoseconds since the program began. In the deterministic mode, it is virtual.
    int64_t now() const;
    void addTimer(Timer* timer, int64_t deadline);
    /// False if it has fired.
    bool removeTimer(Timer* timer);

    /// Tasks that wait for I/O or for a blocking call. Each counts itself, until it runs again.
    std::atomic<int64_t> outsideWaits = 0;
    bool isExpectingAny() const { return outsideWaits > 0 || nextTick_ != TimerWheel::Never; }
    const Poller& poller();

    /// Without blocking.
    void poll(Worker& worker);
    /// Until an event, a timer or an interrupt. Then `dispatch`.
    void wait(EventBatch& batch);
    void dispatch(Worker& worker, const EventBatch& batch);
    void interrupt() { poller().interrupt(); }
    /// Each turn of a task takes a little virtual time, so that a busy one cannot stop the clock.
    void advanceVirtualTime(Worker& worker);

private:
    Runtime& runtime_;
    int64_t start_ = systemTime(CLOCK_MONOTONIC);
    int64_t virtualNow_ = 0;

    Mutex openingLock_;
    std::atomic<bool> isOpen_ = false;
    Poller poller_;

    /// Guards the wheel, and changes of the two ticks.
    SpinLock timerLock_;
    TimerWheel wheel_;
    std::atomic<uint64_t> nextTick_ = TimerWheel::Never;
    /// When the worker in `wait` wakes by itself; 0 if none is there.
    uint64_t wakeTick_ = 0;
};

} // namespace jade::rt

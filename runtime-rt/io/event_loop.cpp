#include "runtime-rt/intrinsics.h"
#include "runtime-rt/scheduler/runtime.h"
#include "runtime-rt/scheduler/time_limits.h"

#include <cstdio>
#include <unistd.h>

namespace jade::rt {
namespace {

constexpr int64_t TickNanoseconds = 1'000'000;
constexpr int64_t VirtualTurnNanoseconds = 1000;
/// 2000-01-01T00:00:00Z
constexpr int64_t VirtualEpoch = int64_t{946'684'800} * 1'000'000'000;

} // namespace

int64_t systemTime(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

int64_t EventLoop::now() const {
    return runtime_.isDeterministic() ? virtualNow_ : systemTime(CLOCK_MONOTONIC) - start_;
}

const Poller& EventLoop::poller() {
    if (isOpen_.load(std::memory_order_acquire)) return poller_;
    Guard guard(openingLock_);
    if (!isOpen_ && !poller_.open()) {
        dprintf(STDERR_FILENO, "error: cannot start the event loop: %m\n");
        _exit(1);
    }
    isOpen_ = true;
    return poller_;
}

void EventLoop::addTimer(Timer* timer, int64_t deadline) {
    timer->tick = std::max<int64_t>(deadline - 1, 0) / TickNanoseconds + 1;
    timerLock_.lock();
    wheel_.add(timer);
    nextTick_ = wheel_.nextTick();
    bool isSooner = timer->tick < wakeTick_;
    if (isSooner) wakeTick_ = 0;
    timerLock_.unlock();
    if (isSooner) interrupt();
}

bool EventLoop::removeTimer(Timer* timer) {
    Guard guard(timerLock_);
    if (!timer->next) return false;
    wheel_.remove(timer);
    nextTick_ = wheel_.nextTick();
    return true;
}

void EventLoop::poll(Worker& worker) {
    EventBatch batch;
    if (outsideWaits.load(std::memory_order_relaxed) > 0) poller().wait(0, batch);
    dispatch(worker, batch);
}

void EventLoop::wait(EventBatch& batch) {
    timerLock_.lock();
    uint64_t tick = wakeTick_ = nextTick_;
    timerLock_.unlock();
    int64_t ticksLeft = tick == TimerWheel::Never
                            ? -1
                            : std::clamp<int64_t>(static_cast<int64_t>(tick) - now() / TickNanoseconds, 0, INT32_MAX);
    // Virtual time jumps to the next timer, unless I/O might come first.
    bool jumps = runtime_.isDeterministic() && ticksLeft > 0;
    if (ticksLeft != 0 && (!jumps || outsideWaits > 0))
        poller().wait(static_cast<int>(ticksLeft), batch);
    else if (outsideWaits > 0)
        poller().wait(0, batch);
    if (jumps && batch.count == 0) virtualNow_ = (virtualNow_ / TickNanoseconds + ticksLeft) * TickNanoseconds;
    Guard guard(timerLock_);
    wakeTick_ = 0;
}

void EventLoop::dispatch(Worker& worker, const EventBatch& batch) {
    for (const Readiness& event : std::span(batch.events.data(), batch.count))
        runtime_.resources.announce(worker, event);
    if (nextTick_ == TimerWheel::Never) return;
    uint64_t tick = now() / TickNanoseconds;
    while (nextTick_ <= tick) {
        timerLock_.lock();
        Timer* timer = wheel_.takeDue(tick);
        bool wakes =
            timer && (timer->isLimit ? static_cast<TimeLimit*>(timer)->expire() : timer->task->claim(TimedOut));
        Task* task = wakes ? timer->task : nullptr;
        nextTick_ = wheel_.nextTick();
        timerLock_.unlock();
        if (task) worker.schedule(task, Turn::Last);
    }
}

void EventLoop::advanceVirtualTime(Worker& worker) {
    virtualNow_ += VirtualTurnNanoseconds;
    poll(worker);
}

int64_t jade_monotonicTime(Task* task) { return task->runtime().events.now(); }

int64_t jade_calendarTime(Task* task) {
    return task->runtime().isDeterministic() ? VirtualEpoch + jade_monotonicTime(task) : systemTime(CLOCK_REALTIME);
}

int64_t jade_sleepUntil(Task* task, int64_t deadline) {
    task->beginWait(WaitReason::Outside, task->isCancellable());
    // Sleeping for ever is no deadlock.
    task->parkUntil(std::min(deadline, NoDeadline - 1));
    return task->wakeCode == Interrupted ? Interrupted : 0;
}

} // namespace jade::rt

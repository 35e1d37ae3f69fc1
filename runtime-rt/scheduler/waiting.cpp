// Parking and waking.
//
// A task may wait for several things at once. Each tries to claim it under its own lock, and only one succeeds.
// Before the task goes on, it leaves the queues of the others under theirs, so none of them can end a later wait.

#include "runtime-rt/jme/contexts.h"
#include "runtime-rt/jme/region.h"
#include "runtime-rt/scheduler/isolation.h"
#include "runtime-rt/scheduler/runtime.h"

namespace jade::rt {

uintptr_t Task::trueLimit() const { return confinement ? confinement->stack.limit(*this) : stack->limit(isShielded); }

bool Task::mustTrapForMemory() const {
    if (isShielded) return false;
    return (isOverBudget && (heldLocks == 0 || !context || !context->isDerived)) || (region && region->isOverBudget);
}

bool Task::isPastCleanupMargin() const {
    return isOverBudget && isShielded && isolateOf(*this) && meterOf(*this) &&
           meterOf(*this)->excess() > Context::CleanupMargin;
}

void Task::resetLimit() {
    // Sequentially consistent: a canceller's flag is seen below, or its alert comes after this store. The store is
    // costly, and a limit that nobody has raised needs none.
    if (std::atomic_ref limit(stackLimit); limit.load() != trueLimit()) limit.store(trueLimit());
    if (isCancelledAtChecks() || mustTrapForMemory() || (worker().isSliceOver() && runtime().hasSpawned)) alert();
    if (confinement && (confinement->isTerminated || isPastCleanupMargin())) alert();
}

void Task::beginWait(WaitReason why, bool isInterruptible) {
    // What a deadlocked task waits for while it unwinds is not what is to be reported.
    if (!isDeadlocked.load(std::memory_order_relaxed)) reason = why;
    // Sequentially consistent: `park` sees a canceller's flag, or the canceller sees this.
    waiting = isInterruptible ? Waiting::Interruptibly : Waiting::UntilTerminated;
}

void Task::beginUnbreakableWait() {
    if (!isDeadlocked.load(std::memory_order_relaxed)) reason = WaitReason::Outside;
    waiting = Waiting::Yes;
}

bool Task::claim(int32_t withCode, Waiting atLeast) {
    Waiting seen = waiting;
    if (seen < atLeast || !waiting.compare_exchange_strong(seen, Waiting::No)) return false;
    wakeCode = static_cast<int16_t>(withCode);
    return true;
}

void Task::park() {
    // If another has claimed it, that one schedules it, so it has to leave even if it need not wait.
    if (isCancelled() && claim(Interrupted, isTerminated() ? Waiting::UntilTerminated : Waiting::Interruptibly)) return;
    if (confinement) confinement->stack.trim(*this);
    worker().switchFrom(this, Worker::Leave::Park);
}

void Task::parkUntil(int64_t deadline) {
    if (deadline == NoDeadline) return park();
    Object* memory = worker().allocateOwn(sizeof(Timer));
    auto* timer = new (memory + 1) Timer{.task = this};
    runtime().events.addTimer(timer, deadline);
    park();
    runtime().events.removeTimer(timer);
    worker().free(memory);
}

void Task::join(WaitQueue& queue, SpinLock& held, WaitReason why, bool isInterruptible) {
    waiter.task = this;
    queue.push(&waiter);
    beginWait(why, isInterruptible);
    held.unlock();
}

int32_t Task::leave(WaitQueue& queue, SpinLock& guarding) {
    // Any other code comes from the queue's owner, which has taken the task out.
    if (wakeCode < 0) {
        Guard guard(guarding);
        if (waiter.next) queue.remove(&waiter);
    }
    return wakeCode;
}

int32_t Task::waitIn(WaitQueue& queue, SpinLock& held, WaitReason why, int64_t deadline, bool isAlwaysInterruptible) {
    join(queue, held, why, isCancellable() || isAlwaysInterruptible);
    parkUntil(deadline);
    return leave(queue, held);
}

void Task::cancel(Worker& by) {
    if (interrupt(Cancellation)) by.schedule(this, Turn::Last);
}

bool Task::interrupt(uint16_t cause, const TimeLimit* within) {
    // With the lock, the task cannot enter a shelter and begin a wait there before it is claimed.
    Guard guard(lock);
    if (!addInterruption(cause, within)) return false;
    alert();
    return claim(Interrupted, Waiting::Interruptibly);
}

Waiter* claimFirst(WaitQueue& queue, int32_t code) {
    Waiter* waiter = queue.pop();
    while (waiter && !waiter->task->claim(code)) waiter = queue.pop();
    return waiter;
}

void wakeAll(Worker& by, WaitQueue& queue, int32_t code, Turn turn) {
    while (Waiter* waiter = claimFirst(queue, code)) by.schedule(std::exchange(waiter->task, nullptr), turn);
}

} // namespace jade::rt

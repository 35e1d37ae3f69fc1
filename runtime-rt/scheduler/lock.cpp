// What `Mutex` and `Atomic` are built on.

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/jme/contexts.h"
#include "runtime-rt/scheduler/isolation.h"
#include "runtime-rt/scheduler/runtime.h"

#include "support/check.h"

namespace jade::rt {

/// A running task may take it ahead of those that wait, which saves a switch for each use. One that has been passed
/// over in that way is handed the lock the next time.
struct Lock {
    /// Only the holder changes these two. A trap may have left the value half changed; and a request has run into that.
    std::atomic<bool> isPoisoned = false;
    bool hasFailedRequest = false;
    /// Guards all below.
    SpinLock guard;
    bool isHeld = false;
    WaitQueue waiters;
    /// Only the holder changes this. The isolated context of that request, which it holds; else null.
    Context* failedIn = nullptr;
};

namespace {

constexpr int32_t TryAgain = 0;
constexpr int32_t HandedOver = 1;

/// False if the task is to unwind instead.
[[gnu::always_inline]] inline bool acquire(Task* task, Lock* lock) {
    constexpr int AttemptsBeforeParking = 20;
    if (!task->beginOperation()) return false;
    task->waiter.item = nullptr;
    for (int attempt = 0;; ++attempt) {
        lock->guard.lock();
        bool wasHeld = std::exchange(lock->isHeld, true);
        if (!wasHeld || attempt < AttemptsBeforeParking) {
            lock->guard.unlock();
            if (!wasHeld) break;
            continue;
        }
        int32_t woken = task->waitIn(lock->waiters, lock->guard, WaitReason::Lock);
        if (woken == Interrupted) return false;
        if (woken == HandedOver) break;
        task->waiter.item = task->mail.data();
    }
    ++task->heldLocks;
    return true;
}

/// An isolated context counts its own, so that it cannot make its host's health check fail.
std::atomic<int64_t>& poisonedLocksIn(Task* task, const Context* context) {
    return context ? context->isolate->poisonedLocksInUse : task->runtime().poisonedLocksInUse;
}

Context* isolatedContextOf(const Task* task) { return isolateOf(*task) ? isolateOf(*task)->context : nullptr; }

void cure(Task* task, Lock* lock) {
    lock->isPoisoned.store(false, std::memory_order_relaxed);
    if (!std::exchange(lock->hasFailedRequest, false)) return;
    --poisonedLocksIn(task, lock->failedIn);
    Context::release(lock->failedIn);
}

} // namespace

Lock* jade_newLock(Task* /*task*/) { return create<Lock>(); }

int64_t jade_acquireLock(Task* task, Lock* lock) {
    if (!acquire(task, lock)) return Interrupted;
    if (!lock->isPoisoned.load(std::memory_order_relaxed)) return 1;
    // Each request runs in a derived context.
    bool isRequest = task->context && task->context->isDerived;
    if (isRequest && !std::exchange(lock->hasFailedRequest, true)) {
        lock->failedIn = Context::hold(isolatedContextOf(task));
        ++poisonedLocksIn(task, lock->failedIn);
    }
    jade_releaseLock(task, lock, Success);
    return 0;
}

int64_t jade_acquireAndCureLock(Task* task, Lock* lock) {
    if (!acquire(task, lock)) return Interrupted;
    cure(task, lock);
    return 1;
}

void jade_releaseLock(Task* task, Lock* lock, Status status) {
    if (status == Trapped && !std::exchange(task->trap->leavesValueUnchanged, false)) lock->isPoisoned = true;
    lock->guard.lock();
    Waiter* first = claimFirst(lock->waiters, TryAgain);
    Task* next = first ? first->task : nullptr;
    lock->isHeld = first && first->item;
    if (lock->isHeld) next->wakeCode = HandedOver;
    lock->guard.unlock();
    if (next) task->worker().schedule(next, Turn::Next);
    --task->heldLocks;
    if (task->isCancelled() || task->isOverBudget) task->resetLimit();
}

void jade_noteGuardedValue(Task* task, uint64_t isUnchanged) {
    if (task->trap) task->trap->leavesValueUnchanged = isUnchanged != 0;
}

uint64_t jade_isLockPoisoned(Task* /*task*/, Lock* lock) { return lock->isPoisoned ? 1 : 0; }

int64_t jade_poisonedLocksInUse(Task* task) { return poisonedLocksIn(task, isolatedContextOf(task)); }

void jade_freeLock(Task* task, Lock* lock) {
    JADE_CHECK(!lock->isHeld && !lock->waiters.first(), "no task holds or waits for a lock that is freed");
    cure(task, lock);
    dispose(lock);
}

uint64_t jade_atomicLoad(Task* /*task*/, uint64_t* slot) { return std::atomic_ref(*slot).load(); }

uint64_t jade_atomicSwap(Task* /*task*/, uint64_t* slot, uint64_t value) {
    return std::atomic_ref(*slot).exchange(value);
}

uint64_t jade_atomicCompareAndSet(Task* /*task*/, uint64_t* slot, uint64_t old, uint64_t value) {
    return std::atomic_ref(*slot).compare_exchange_strong(old, value) ? 1 : 0;
}

} // namespace jade::rt

// What `Mutex` and `Atomic` are built on.

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/scheduler/runtime.h"

namespace jade::rt {

/// A running task may take it ahead of those that wait, which saves a switch for each use. One that has been passed
/// over in that way is handed the lock the next time.
struct Lock {
    /// Guards all below.
    SpinLock guard;
    bool isHeld = false;
    bool isPoisoned = false;
    WaitQueue waiters;
};

namespace {

constexpr int32_t TryAgain = 0;
constexpr int32_t HandedOver = 1;

} // namespace

Lock* jade_newLock(Task* /*task*/) { return create<Lock>(); }

int64_t jade_acquireLock(Task* task, Lock* lock) {
    constexpr int AttemptsBeforeParking = 20;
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
        if (woken == Interrupted) return Interrupted;
        if (woken == HandedOver) break;
        task->waiter.item = task->mail.data();
    }
    ++task->heldLocks;
    if (!lock->isPoisoned) return 1;
    jade_releaseLock(task, lock, Success);
    return 0;
}

void jade_releaseLock(Task* task, Lock* lock, Status status) {
    lock->guard.lock();
    lock->isPoisoned |= status == Trapped;
    Waiter* first = claimFirst(lock->waiters, TryAgain);
    Task* next = first ? first->task : nullptr;
    lock->isHeld = first && first->item;
    if (lock->isHeld) next->wakeCode = HandedOver;
    lock->guard.unlock();
    if (next) task->worker().schedule(next, Turn::Next);
    --task->heldLocks;
    if (task->isCancelled() || task->isOverBudget) task->resetLimit();
}

void jade_freeLock(Task* /*task*/, Lock* lock) { dispose(lock); }

uint64_t jade_atomicLoad(Task* /*task*/, uint64_t* slot) { return std::atomic_ref(*slot).load(); }

uint64_t jade_atomicSwap(Task* /*task*/, uint64_t* slot, uint64_t value) {
    return std::atomic_ref(*slot).exchange(value);
}

uint64_t jade_atomicCompareAndSet(Task* /*task*/, uint64_t* slot, uint64_t old, uint64_t value) {
    return std::atomic_ref(*slot).compare_exchange_strong(old, value) ? 1 : 0;
}

} // namespace jade::rt

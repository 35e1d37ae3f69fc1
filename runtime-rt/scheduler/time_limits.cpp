#include "runtime-rt/scheduler/time_limits.h"

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/scheduler/isolation.h"
#include "runtime-rt/scheduler/runtime.h"

namespace jade::rt {

void TimeLimit::beginShelter(Task& sheltered) {
    isShelter = true;
    outerLocks = sheltered.heldLocks;
    outerShelter = std::exchange(sheltered.shelter, this);
    outerState = std::exchange(sheltered.cancellation, {});
    // Others change it only under the lock.
    putOff = sheltered.interruptions.load(std::memory_order_relaxed);
    sheltered.interruptions.store(0, std::memory_order_relaxed);
}

void TimeLimit::endShelter(Task& sheltered) const {
    sheltered.cancellation = outerState;
    sheltered.interruptions.store(putOff, std::memory_order_relaxed);
    sheltered.shelter = outerShelter;
}

bool TimeLimit::expire() {
    if (!hasPassed) return task->interrupt(Task::ExpiredLimit, isShelter ? this : outerShelter);
    Guard guard(task->lock);
    *hasPassed = true;
    return Confinement::enforceDeadlines(*task);
}

bool Task::isCancellableInShelter() const { return shelter->cleanups == 0 && heldLocks == shelter->outerLocks; }

bool Task::addInterruption(uint16_t cause, const TimeLimit* within) {
    auto addTo = [&](auto& sum) { cause == Cancellation ? sum |= cause : sum += cause; };
    if (shelter == within) {
        addTo(interruptions);
        return true;
    }
    TimeLimit* keeper = shelter;
    while (keeper->outerShelter != within) keeper = keeper->outerShelter;
    addTo(keeper->putOff);
    return false;
}

Timer* jade_beginTimeLimit(Task* task, int64_t deadline) {
    // A busy task sees timers only when the monitor ends its time slice.
    if (!task->runtime().hasSpawned) task->runtime().startWorkers();
    auto* limit = new (task->worker().allocateOwn(sizeof(TimeLimit)) + 1)
        TimeLimit{{.task = task, .isLimit = true}, task->shelter, task->cancellation};
    if (task->putsOffCancellation()) {
        Guard guard(task->lock);
        limit->beginShelter(*task);
        // No shelter keeps a termination out.
        if (task->confinement) Confinement::enforceDeadlines(*task);
    }
    // The limit has to stop a busy call, even in the function of a `select`'s case.
    task->cancellation.points = CancellationPoints::WaitsAndChecks;
    task->runtime().events.addTimer(limit, deadline);
    task->resetLimit();
    return limit;
}

uint64_t jade_endTimeLimit(Task* task, Timer* limit, Status status) {
    auto* ended = static_cast<TimeLimit*>(limit);
    bool hasFired = !task->runtime().events.removeTimer(ended);
    task->cancellation.points = ended->outerState.points;
    bool wasAlone = hasFired && task->interruptions.fetch_sub(Task::ExpiredLimit) == Task::ExpiredLimit;
    if (wasAlone) task->cancellation = {.points = task->cancellation.points};
    if (ended->isShelter) {
        Guard guard(task->lock);
        ended->endShelter(*task);
        if (task->confinement) Confinement::enforceDeadlines(*task);
    }
    task->worker().free(reinterpret_cast<Object*>(ended) - 1);
    if (!wasAlone || status != Trapped || !task->trap || !task->trap->isCancellation) return 0;
    dispose(std::exchange(task->trap, nullptr));
    return 1;
}

} // namespace jade::rt

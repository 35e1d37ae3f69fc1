#include "runtime-rt/scheduler/time_limits.h"

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/scheduler/runtime.h"

namespace jade::rt {
namespace {

void enterShelter(Task* task, TimeLimit* limit) {
    limit->isShelter = true;
    limit->outerLocks = task->heldLocks;
    task->cancellation = {};
    Guard guard(task->lock);
    limit->putOff = task->interruptions.exchange(0);
    task->shelter = limit;
}

void leaveShelter(Task* task, const TimeLimit* limit) {
    task->cancellation = limit->outerState;
    Guard guard(task->lock);
    task->interruptions = limit->putOff;
    task->shelter = limit->outerShelter;
}

} // namespace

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
    if (!task->isCancellable()) enterShelter(task, limit);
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
    if (ended->isShelter) leaveShelter(task, ended);
    task->worker().free(reinterpret_cast<Object*>(ended) - 1);
    if (!wasAlone || status != Trapped || !task->trap || !task->trap->isCancellation) return 0;
    dispose(std::exchange(task->trap, nullptr));
    return 1;
}

} // namespace jade::rt

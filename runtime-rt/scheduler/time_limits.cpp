// A time limit cancels its own task, and takes that back once the task has unwound as far as the limit.
#include "runtime-rt/intrinsics.h"
#include "runtime-rt/scheduler/runtime.h"

namespace jade::rt {

Timer* jade_beginTimeLimit(Task* task, int64_t deadline) {
    // A busy task sees timers only when the monitor ends its time slice.
    if (!task->runtime().hasSpawned) task->runtime().startWorkers();
    auto* limit = new (task->worker().allocateOwn(sizeof(Timer)) + 1) Timer{.task = task, .isLimit = true};
    // The limit has to stop a busy call, even in the function of a `select`'s case.
    limit->outerPoints = static_cast<uint8_t>(task->cancellation.points);
    if (task->cancellation.points == CancellationPoints::Waits)
        task->cancellation.points = CancellationPoints::WaitsAndChecks;
    task->runtime().events.addTimer(limit, deadline);
    task->resetLimit();
    return limit;
}

uint64_t jade_endTimeLimit(Task* task, Timer* limit, Status status) {
    bool hasFired = !task->runtime().events.removeTimer(limit);
    task->cancellation.points = static_cast<CancellationPoints>(limit->outerPoints);
    task->worker().free(reinterpret_cast<Object*>(limit) - 1);
    bool wasAlone = hasFired && task->interruptions.fetch_sub(Task::ExpiredLimit) == Task::ExpiredLimit;
    if (wasAlone) task->cancellation = {.points = task->cancellation.points};
    if (!wasAlone || status != Trapped || !task->trap || !task->trap->isCancellation) return 0;
    dispose(std::exchange(task->trap, nullptr));
    return 1;
}

} // namespace jade::rt

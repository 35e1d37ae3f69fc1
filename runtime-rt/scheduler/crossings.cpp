// A task goes from the code of one context into that of another, across the edge of an isolated one, and back.

#include "runtime-rt/jme/contexts.h"
#include "runtime-rt/jme/cycles.h"
#include "runtime-rt/scheduler/isolation.h"
#include "runtime-rt/scheduler/runtime.h"

#include "support/check.h"

namespace jade::rt {

void Confinement::beginCrossing(Task& task, Kind kind) {
    auto* crossing =
        new (task.worker().allocateOwn(sizeof(Confinement)) + 1) Confinement(kind, task.context, task.confinement);
    bool entersGuest = kind == Kind::ForeignDrop && !Isolate::encloses(crossing->isolate, isolateOf(task));
    crossing->stack.begin(task, crossing->isolate != nullptr, entersGuest);
    bool needsShelter = kind != Kind::ServiceCall || task.putsOffCancellation();
    crossing->suspended_ = {
        .pending = std::exchange(task.pending, nullptr),
        .cycles = std::exchange(task.cycles, nullptr),
        .lentVariables = std::exchange(task.lentVariables, 0),
        .depth = std::exchange(task.depth, 0),
        .heldLocks = task.heldLocks,
        .points = task.cancellation.points,
        .isShielded = std::exchange(task.isShielded, false),
        .isOverBudget = std::exchange(task.isOverBudget, false),
    };
    {
        Guard guard(task.lock);
        if (needsShelter) crossing->shelter_.beginShelter(task);
        crossing->firstShelter_ = task.shelter;
        task.confinement = crossing;
        enforceDeadlines(task);
    }
    if (kind == Kind::ServiceCall) task.cancellation.points = CancellationPoints::Waits;

    // Nobody else would ever stop a guest's `Drop` method that the host runs.
    if (entersGuest) {
        crossing->startTime_ = task.runtime().events.now();
        StopRequest request{crossing->startTime_, crossing->isolate->depth - 1};
        crossing->setDeadline(task.runtime(), task, request, crossing->isolate->timeForDrops);
    }
    task.resetLimit();
}

void Confinement::endCrossing(Task& task) {
    Confinement* crossing = task.confinement;
    const Suspended& suspended = crossing->suspended_;
    JADE_CHECK(task.heldLocks == suspended.heldLocks && task.depth == 0, "a crossing ends as it has begun");
    if (task.cycles) CycleCollector::endCrossing(task);
    if (crossing->deadline_) {
        crossing->cancelTimers(task.runtime());
        // A context that runs may have any number of its values dropped. What it leaves behind has one grace in all.
        Isolate& guest = *crossing->isolate;
        int64_t spent = task.runtime().events.now() - crossing->startTime_;
        if (guest.hasEnded || crossing->isTerminated) guest.timeForDrops -= spent;
    }
    crossing->stack.end(task);

    dispose(std::exchange(task.pending, suspended.pending));
    CycleCollector* survivors = std::exchange(task.cycles, suspended.cycles);
    CycleCollector::adopt(task, task.cycles, survivors);
    task.lentVariables = suspended.lentVariables;
    task.depth = suspended.depth;
    task.isShielded = suspended.isShielded;
    task.isOverBudget = suspended.isOverBudget;
    {
        Guard guard(task.lock);
        if (crossing->shelter_.isShelter) crossing->shelter_.endShelter(task);
        task.confinement = crossing->outer;
        if (task.confinement) enforceDeadlines(task);
    }
    task.cancellation.points = suspended.points;
    // The call has taken effect, so its result has to get back.
    if (crossing->kind == Kind::BridgeCall) task.noteOperation();

    bool hasPassedEngine = crossing->hasPassedEngine_;
    dispose(crossing->deadline_);
    task.worker().free(reinterpret_cast<Object*>(crossing) - 1);
    if (hasPassedEngine) task.worker().switchFrom(&task, Worker::Leave::Yield);
    task.resetLimit();
}

bool Confinement::passesEngine(const Task& task) {
    // A guest could otherwise leave its own limits by serving a child of its.
    if (isolate) return false;
    bool mayHaveLock = task.heldLocks > suspended_.heldLocks || task.reason == WaitReason::Lock;
    if (kind == Kind::ServiceCall && !mayHaveLock) return false;
    return hasPassedEngine_ = true;
}

bool Confinement::forgetCandidate(Object* object) const {
    for (const Confinement* level = this; level; level = level->outer)
        if (level->suspended_.cycles && level->suspended_.cycles->forget(object)) return true;
    return false;
}

} // namespace jade::rt

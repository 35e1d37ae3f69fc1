// The life of a guest's task, and its termination.

#include "runtime-rt/scheduler/isolation.h"

#include "runtime-rt/jme/contexts.h"
#include "runtime-rt/scheduler/runtime.h"

namespace jade::rt {
namespace {

/// How long the library's code may go on in a terminated task, for each piece of cleanup.
constexpr int64_t LibraryPatience = 1'000'000'000;
/// A handler of the host gets at least this long to finish, however short the guest's own time is.
constexpr int64_t HostPatience = 5'000'000'000;

int64_t timeAfter(int64_t time, int64_t duration) { return time + std::min(duration, NoDeadline - 1 - time); }

} // namespace

Confinement::Confinement(Kind kind, Context* context, Confinement* outer)
    : kind(kind), isolate(context->isolate), outer(outer), stack(isolate ? isolate->context->meter : nullptr) {}

Confinement& Confinement::outermostOf(const Task& task) {
    Confinement* level = task.confinement;
    while (level->outer) level = level->outer;
    return *level;
}

Isolate* Confinement::homeOf(const Task& task) { return task.isGuest ? outermostOf(task).isolate : nullptr; }

void Confinement::admit(Task& spawner, Task& task, StopRequest request) {
    Confinement& own = *task.confinement;
    Context::hold(own.isolate->context);
    if (Context* meter = own.stack.meter) {
        own.recordBytes_ = sizeof(Task) + sizeof(Confinement);
        meter->charge(spawner, own.recordBytes_, false);
    }
    request.merge(own.isolate->addTask());
    if (request.depth == StopRequest::Nobody) return;
    requestStop(spawner.worker(), task, request);
    task.cancel(spawner.worker());
}

void Confinement::requestStop(Worker& by, Task& task, StopRequest request) {
    if (!task.isGuest) return;
    task.lock.lock();
    Confinement& own = outermostOf(task);
    task.lock.unlock();
    if (request.depth >= own.isolate->depth) return;

    Guard guard(own.deadlineLock_);
    if (own.hasRetired_ || (own.deadline_ && own.deadline_->request.depth <= request.depth)) return;
    // The contexts further in cannot give themselves more time than this one has.
    int64_t grace = own.isolate->atDepth(request.depth + 1).grace;
    if (own.setDeadline(by.runtime, task, request, grace)) by.schedule(&task, Turn::Last);
}

bool Confinement::setDeadline(Runtime& runtime, Task& task, StopRequest request, int64_t grace) {
    cancelTimers(runtime);
    int64_t now = runtime.events.now();
    int64_t forGuest = timeAfter(request.time, grace);
    int64_t forHost = timeAfter(request.time, std::max(grace, HostPatience));
    Deadline* deadline = deadline_ ? deadline_ : create<Deadline>(task);
    bool mustRun = false;
    {
        // A timer would be too late for a task that only starts the next one and ends.
        Guard guard(task.lock);
        deadline_ = deadline;
        deadline->request = request;
        deadline->hasPassed = forGuest <= now;
        deadline->hasPassedForHost = forHost <= now;
        mustRun = enforceDeadlines(task);
    }
    if (forGuest > now) runtime.events.addTimer(&deadline->forGuest, forGuest);
    if (forHost > now) runtime.events.addTimer(&deadline->forHost, forHost);
    return mustRun;
}

void Confinement::cancelTimers(Runtime& runtime) {
    if (!deadline_) return;
    runtime.events.removeTimer(&deadline_->forGuest);
    runtime.events.removeTimer(&deadline_->forHost);
}

bool Confinement::enforceDeadlines(Task& task) {
    Confinement& current = *task.confinement;
    bool terminates = false;
    bool cancelsHandler = false;
    for (const Confinement* level = &current; level; level = level->outer) {
        const Deadline* deadline = level->deadline_;
        if (!deadline || !deadline->hasPassed) continue;
        terminates |= Isolate::depthOf(current.isolate) > deadline->request.depth;
        cancelsHandler |= current.kind == Kind::ServiceCall || deadline->hasPassedForHost;
    }

    if (terminates) {
        current.isTerminated = true;
        task.interruptions |= Task::Cancellation;
    } else if (!cancelsHandler || !task.addInterruption(Task::Cancellation, current.firstShelter_)) {
        return false;
    }
    task.alert();
    return task.claim(Interrupted, terminates ? Task::Waiting::UntilTerminated : Task::Waiting::Interruptibly);
}

void Confinement::strand(Task& task) {
    task.lock.lock();
    outermostOf(task).hasBeenStranded_ = true;
    task.lock.unlock();
    homeOf(task)->removeTask(task.worker());
    if (task.runtime().isEnding) task.runtime().windDown(task.worker(), false);
}

void Confinement::unstrand(Task& task) { homeOf(task)->addTask(); }

bool Confinement::hasBeenStranded(const Task& task) {
    if (!task.isGuest) return false;
    Guard guard(task.lock);
    return outermostOf(task).hasBeenStranded_;
}

void Confinement::retire(Worker& worker, Task& task) {
    Confinement& own = *task.confinement;
    {
        Guard guard(own.deadlineLock_);
        own.hasRetired_ = true;
        own.cancelTimers(worker.runtime);
    }
    // A handle of the task keeps the message of its trap.
    if (Context* meter = own.stack.meter; meter && task.trap) {
        size_t bytes = sizeof(TrapRecord) + task.trap->message.size();
        meter->add(bytes);
        Context::release(meter);
        own.recordBytes_ += bytes;
    }
}

void Confinement::forget(Task& task) {
    Confinement* own = task.confinement;
    if (own->stack.meter) own->stack.meter->credit(own->recordBytes_);
    Context::release(own->isolate->context);
    dispose(own->deadline_);
    dispose(own);
}

StopRequest stopRequestOf(const Task& task) {
    StopRequest request{task.runtime().events.now(), Isolate::depthOf(isolateOf(task))};
    if (!task.confinement) return request;
    Guard guard(task.lock);
    for (const Confinement* level = task.confinement; level; level = level->outer)
        if (level->deadline_) request.merge(level->deadline_->request);
    return request;
}

bool Task::isTerminated() const { return confinement && confinement->isTerminated; }

bool Task::isOutOfPatience() const {
    if (!isTerminated()) return false;
    int64_t now = runtime().events.now();
    if (confinement->patienceEnd == 0) confinement->patienceEnd = timeAfter(now, LibraryPatience);
    return now >= confinement->patienceEnd;
}

} // namespace jade::rt

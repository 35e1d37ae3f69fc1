// The life of a task.

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/jme/contexts.h"
#include "runtime-rt/jme/cycles.h"
#include "runtime-rt/jme/region.h"
#include "runtime-rt/scheduler/engine.h"
#include "runtime-rt/scheduler/isolation.h"
#include "runtime-rt/scheduler/runtime.h"

#include "support/check.h"

namespace jade::rt {
namespace {

/// What a task is to run. It stays in its `mail` until the task has started.
struct Job {
    Code code;
    Object* argument;
};

[[gnu::noinline]] void beginGuestStack(Task& task) {
    task.confinement->stack.begin(task, true, false);
    if (task.stack->hasOneUser()) task.confinement->stack.payForFirstPages(task);
    task.resetLimit();
}

/// What has cancelled the tasks of an engine, and so those that are started there. Under a lock of live tasks.
StopRequest stopRequestFor(const Runtime& runtime, const Engine* engine) {
    StopRequest request = runtime.endedBy;
    for (; engine; engine = engine->parent) request.merge(engine->closedBy);
    return request;
}

void enter(void* parameter) {
    auto* task = static_cast<Task*>(parameter);
    task->worker().hasSwitched();
    auto [code, argument] = std::bit_cast<Job>(task->mail);
    if (task == task->runtime().mainTask) {
        code(task, argument);
        CycleCollector::abandon(*task);
    } else {
        if (task->isGuest) beginGuestStack(*task);
        task->isCancelled() ? jade_trap(task, nullptr, Trap::Interrupted, 0, 0) : void(task->run(code, argument));
        jade_destroy(task, argument);
        if (task->cycles) CycleCollector::endTask(*task);
        if (task->isGuest) task->confinement->stack.end(*task);
    }
    task->worker().switchFrom(task, Worker::Leave::Finish);
}

void release(Worker& worker, Task* task) {
    if (--task->holders > 0) return;
    if (task->outcome == Outcome::Trapped && !task->isAskedAbout &&
        Isolate::admitsReport(task->isGuest ? task->confinement->isolate : nullptr, worker.runtime))
        worker.runtime.report(*task->trap);
    dispose(task->trap);
    if (task->isGuest) Confinement::forget(*task);
    worker.free(reinterpret_cast<Object*>(task) - 1);
}

/// False if the wait is interrupted, unless the other has returned meanwhile: a result that is there is given.
bool awaitEnd(Task& task, Task& other, bool noticesCancellation) {
    other.lock.lock();
    if (other.outcome != Outcome::Running) return other.lock.unlock(), true;
    return task.waitIn(other.joiners, other.lock, WaitReason::Join, NoDeadline, noticesCancellation) != Interrupted ||
           (other.outcome == Outcome::Returned && !task.isDeadlocked);
}

} // namespace

Task* newTask(Worker& worker, Code code, Object* argument, Engine* engine, Task* spawner) {
    auto* task = new (worker.allocateOwn(sizeof(Task)) + 1) Task;
    task->mail = std::bit_cast<decltype(task->mail)>(Job{code, argument});
    task->stackLimit = 0;
    task->home = worker.index;
    task->engine = engine;
    task->context = spawner ? Context::holdForTask(spawner->context) : nullptr;
    task->isGuest = task->context && task->context->isolate;
    if (task->isGuest) task->confinement = create<Confinement>(Confinement::Kind::GuestTask, task->context, nullptr);

    worker.liveLock.lock();
    worker.live.push(task);
    // Read under the lock, so that `windDown` or `cancelAll` either finds the task or has been seen.
    if (worker.runtime.isEnding.load(std::memory_order_relaxed) || (engine && engine->isCancelled()))
        task->interruptions |= Task::Cancellation;
    StopRequest request = task->isGuest ? stopRequestFor(worker.runtime, engine) : StopRequest();
    worker.liveLock.unlock();
    if (task->isGuest) Confinement::admit(*spawner, *task, request);
    return task;
}

char* firstContextOf(Task* task) {
    task->frames = task->stack->framesTop();
    task->fiber.create(task->stack->bytes());
    return newContext(task->stack->top(), enter);
}

void retire(Worker& worker, Task* task) {
    Runtime& runtime = worker.runtime;
    JADE_CHECK(task->heldLocks == 0 && !task->waiter.next, "a task that has ended holds no lock and is in no queue");
    task->fiber.destroy();
    dispose(task->pending);
    Worker* home = runtime.workers()[task->home];
    home->liveLock.lock();
    home->live.remove(task);
    home->liveLock.unlock();
    Context::release(task->context);
    if (task->isGuest) Confinement::retire(worker, *task);

    bool isCancelled = task->trap && task->trap->isCancellation;
    if (isCancelled && task->isDeadlocked) runtime.noteDeadlocked(*task);
    {
        Guard guard(task->lock);
        task->outcome.store(isCancelled  ? Outcome::Cancelled
                            : task->trap ? Outcome::Trapped
                                         : Outcome::Returned,
                            std::memory_order_release);
        wakeAll(worker, task->joiners, 0);
    }
    // Last, so that whoever waits for the context or the engine finds the outcome.
    if (task->isGuest) task->confinement->isolate->removeTask(worker);
    if (task->engine) task->engine->removeTask(worker);
    bool isMain = task == runtime.mainTask;
    release(worker, task);
    if (isMain || runtime.isEnding) runtime.windDown(worker, isMain);
}

Task* jade_startTask(Task* task, Engine* engine, Code code, Object* argument) {
    if (engine && !engine->addTask(task->worker())) {
        jade_destroy(task, argument);
        return nullptr;
    }
    if (!task->runtime().hasSpawned) task->runtime().startWorkers();
    Task* child = newTask(task->worker(), code, argument, engine, task);
    task->worker().schedule(child, Turn::Soon);
    return child;
}

int64_t jade_awaitTask(Task* task, Task* other, uint64_t isAsking, uint64_t noticesCancellation) {
    if (other->outcome.load(std::memory_order_acquire) == Outcome::Running) {
        // Noted before the wait, so that an engine's watcher sees that the trap is in someone's hands.
        bool isFirstToAsk = isAsking != 0 && !other->isAskedAbout.exchange(true, std::memory_order_relaxed);
        bool hasEnded = awaitEnd(*task, *other, noticesCancellation != 0);
        if (!hasEnded && isFirstToAsk) other->isAskedAbout = false;
        if (!hasEnded) return noticesCancellation != 0 && task->isCancelled() ? int64_t(Outcome::Running) : Interrupted;
    } else if (noticesCancellation != 0 && task->isCancelled() && other->outcome == Outcome::Cancelled) {
        task->cancellation.isCutShort = true;
    }
    // Tasks that are cancelled together unwind, and do not go on with the news of each other's end.
    if (other->outcome == Outcome::Cancelled && noticesCancellation == 0 && task->mustUnwind()) return Interrupted;
    if (isAsking != 0) other->isAskedAbout.store(true, std::memory_order_relaxed);
    return static_cast<int64_t>(other->outcome.load());
}

uint64_t jade_isTaskDone(Task* /*task*/, Task* other) { return other->outcome != Outcome::Running ? 1 : 0; }

uint64_t jade_isTaskAskedAbout(Task* /*task*/, Task* other) { return other->isAskedAbout ? 1 : 0; }

int64_t jade_trapMessage(Task* /*task*/, Task* other, char* out, int64_t capacity) {
    const Buffer<char>& message = other->trap->message;
    std::copy_n(message.begin(), std::min<size_t>(message.size(), capacity), out);
    return static_cast<int64_t>(message.size());
}

int64_t jade_trapPosition(Task* /*task*/, Task* other, char* out, int64_t capacity) {
    if (!other->trap || !other->trap->position) return 0;
    Buffer<char> text;
    appendSite(text, *other->trap->position);
    std::copy_n(text.begin(), std::min<size_t>(text.size(), capacity), out);
    return static_cast<int64_t>(text.size());
}

Task* jade_currentTask(Task* task) { return task; }

void jade_cancelTask(Task* task, Task* other) {
    if (other->isGuest && other->outcome == Outcome::Running)
        Confinement::requestStop(task->worker(), *other, stopRequestOf(*task));
    other->cancel(task->worker());
}

void jade_releaseTask(Task* task, Task* other) { release(task->worker(), other); }

int64_t jade_yieldTask(Task* task) {
    task->worker().switchFrom(task, Worker::Leave::Yield);
    return task->mustUnwind() ? Interrupted : 0;
}

uint64_t jade_isUnwinding(Task* task) { return task->isUnwinding ? 1 : 0; }

Trap jade_checkpoint(Task* task, uintptr_t frame, uint32_t kind) {
    auto where = static_cast<CheckKind>(kind);
    bool isInProgram = where == CheckKind::InProgram;
    bool mayUnwind = isInProgram || where == CheckKind::InLibrary;
    if (frame < task->stack->limit() && !std::exchange(task->stack->isDeep, true)) {
        // A task that lives on after a deep recursion would keep all that it has touched.
        if (task->runtime().hasSpawned && task->runtime().settings.reclaimsMemory) task->runtime().reclaimer.request();
    }
    if (task->confinement) task->confinement->stack.extendTo(*task, frame);
    // This comes first, so that the code which a terminated task skips reports no other trap.
    if (task->isTerminated() && (isInProgram || (where != CheckKind::OnlyForYielding && task->isCancellable())))
        return Trap::Interrupted;
    if (mayUnwind && frame < task->trueLimit()) return Trap::StackOverflow;
    if ((mayUnwind && task->mustTrapForMemory()) || (isInProgram && task->isPastCleanupMargin()))
        return Trap::OutOfMemory;
    if (task->runtime().hasSpawned && task->worker().isTurnOver(task))
        task->worker().switchFrom(task, Worker::Leave::Yield);
    task->resetLimit();
    return mayUnwind && task->unwindsAtCheck(frame == LoopFrame) ? Trap::Interrupted : Trap::None;
}

} // namespace jade::rt

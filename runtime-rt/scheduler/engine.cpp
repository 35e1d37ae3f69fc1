#include "runtime-rt/scheduler/engine.h"

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/jme/contexts.h"
#include "runtime-rt/scheduler/isolation.h"
#include "runtime-rt/scheduler/runtime.h"

#include "support/check.h"

namespace jade::rt {

Engine::Engine(Engine* parent, EngineRuntimeConfig config) : parent(parent), config(config) {
    if (!parent) return;
    ++parent->holders;
    if (!parent->config.isCeiling) return;
    this->config.weight = std::min(config.weight, parent->config.weight);
    this->config.reductionLimit = std::min(config.reductionLimit, parent->config.reductionLimit);
    this->config.isCeiling = true;
}

void Engine::release(Engine* engine) {
    while (engine && --engine->holders == 0) {
        if (engine->meter) engine->meter->credit(sizeof(Engine));
        dispose(std::exchange(engine, engine->parent));
    }
}

bool Engine::contains(const Task* task) const {
    const Engine* level = task->engine;
    while (level && level != this) level = level->parent;
    return level != nullptr;
}

bool Engine::addTask(Worker& worker) {
    for (Engine* level = this; level; level = level->parent) {
        level->lock.lock();
        bool hasRoom = level->taskCount < level->config.taskLimit;
        level->taskCount += hasRoom ? 1 : 0;
        level->lock.unlock();
        if (hasRoom) continue;
        for (Engine* counted = this; counted != level; counted = counted->parent) counted->uncount(worker);
        return false;
    }
    ++holders;
    return true;
}

void Engine::uncount(Worker& worker) {
    Guard guard(lock);
    JADE_CHECK(taskCount > 0, "an engine has counted each task that leaves it");
    if (--taskCount == 0) wakeAll(worker, watchers, 0);
}

void Engine::removeTask(Worker& worker) {
    for (Engine* level = this; level; level = level->parent) level->uncount(worker);
    release(this);
}

bool Engine::mayRun(const Worker& worker) const { return !config.isPaused || isCancelled() || worker.runtime.isEnding; }

/// A task whose slice has ended keeps its place while it waits in the run queue, and then hands that to the next.
/// So however many busy tasks an engine has, no more than its parallelism take turns with those of others.
bool Engine::admit(Worker& worker, Task* task) {
    bool hasPlace = std::exchange(task->isAdmitted, false);
    // Once it is in a backlog, the task may run elsewhere and end.
    ++holders;
    Engine* keeper = this;
    for (; keeper; keeper = keeper->parent) {
        Guard guard(keeper->lock);
        bool hasRoom =
            hasPlace ? keeper->released == keeper->backlog.size() : keeper->runningCount < keeper->config.parallelism;
        if (!hasRoom || !keeper->mayRun(worker)) {
            keeper->backlog.push(task);
            break;
        }
        keeper->runningCount += hasPlace ? 0 : 1;
    }
    // Give back the places that it had. If an engine has just let it go, another of that one's may go instead.
    bool isCounted = true;
    for (Engine* level = keeper ? this : nullptr; level; level = level->parent) {
        isCounted &= hasPlace || level != keeper;
        Guard guard(level->lock);
        level->runningCount -= isCounted ? 1 : 0;
        if (level->mayRun(worker) && level->runningCount < level->config.parallelism) level->wake(worker, 1);
    }
    release(this);
    return !keeper;
}

void Engine::leave(Worker& worker) {
    for (Engine* level = this; level; level = level->parent) {
        Guard guard(level->lock);
        --level->runningCount;
        if (level->mayRun(worker)) level->wake(worker, 1);
    }
}

void Engine::setPaused(Worker& worker, bool isPaused) {
    Guard guard(lock);
    config.isPaused = isPaused;
    if (!isPaused) wake(worker, INT64_MAX);
}

void Engine::wake(Worker& worker, int64_t count) {
    for (; count > 0 && released < backlog.size(); --count) worker.schedule(backlog[released++], Turn::Last);
    if (2 * released < backlog.size()) return;
    std::copy(backlog.begin() + released, backlog.end(), backlog.begin());
    backlog.resize(backlog.size() - std::exchange(released, 0));
}

Engine* jade_newEngine(Task* task, Engine* parent, int64_t taskLimit, int64_t parallelism, int64_t weight,
                       int64_t reductionLimit, uint64_t isCeiling) {
    auto* engine =
        create<Engine>(parent, EngineRuntimeConfig{taskLimit, parallelism, weight, reductionLimit, isCeiling != 0});
    engine->meter = isolateOf(*task) ? meterOf(*task) : nullptr;
    if (engine->meter) engine->meter->charge(*task, sizeof(Engine), false);
    return engine;
}

void jade_pauseEngine(Task* task, Engine* engine, uint64_t isPaused) {
    engine->setPaused(task->worker(), isPaused != 0);
}

void jade_releaseEngine(Task* /*task*/, Engine* engine) { Engine::release(engine); }

void jade_cancelEngine(Task* task, Engine* engine) { task->runtime().cancelAll(*task, *engine); }

int64_t jade_awaitEngine(Task* task, Engine* engine, int64_t deadline) {
    engine->lock.lock();
    if (engine->taskCount > 0 && !engine->contains(task))
        return task->waitIn(engine->watchers, engine->lock, WaitReason::Join, deadline);
    engine->lock.unlock();
    return 0;
}

} // namespace jade::rt

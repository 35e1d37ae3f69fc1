#include "runtime-rt/scheduler/engine.h"

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/scheduler/runtime.h"

namespace jade::rt {

bool Engine::addTask() {
    Guard guard(lock);
    if (taskCount == config.taskLimit) return false;
    ++taskCount;
    return true;
}

void Engine::removeTask() {
    lock.lock();
    bool isUnused = --taskCount == 0 && !hasHandle;
    lock.unlock();
    if (isUnused) dispose(this);
}

bool Engine::admit(Task* task, bool ignoresPause) {
    Guard guard(lock);
    bool mayRun = (!config.isPaused || ignoresPause) && runningCount < config.parallelism;
    mayRun ? void(++runningCount) : backlog.push(task);
    return mayRun;
}

void Engine::leave(Worker& worker) {
    Guard guard(lock);
    --runningCount;
    if (!config.isPaused || worker.runtime.isEnding) release(worker, 1);
}

void Engine::setPaused(Worker& worker, bool isPaused) {
    Guard guard(lock);
    config.isPaused = isPaused;
    if (!isPaused) release(worker, INT64_MAX);
}

void Engine::release(Worker& worker, int64_t count) {
    for (; count > 0 && released < backlog.size(); --count) worker.schedule(backlog[released++], Turn::Last);
    if (2 * released < backlog.size()) return;
    std::copy(backlog.begin() + released, backlog.end(), backlog.begin());
    backlog.resize(backlog.size() - std::exchange(released, 0));
}

Engine* jade_newEngine(Task* /*task*/, int64_t taskLimit, int64_t parallelism, int64_t weight, int64_t reductionLimit) {
    return create<Engine>(EngineRuntimeConfig{taskLimit, parallelism, weight, reductionLimit});
}

void jade_pauseEngine(Task* task, Engine* engine, uint64_t isPaused) {
    engine->setPaused(task->worker(), isPaused != 0);
}

void jade_releaseEngine(Task* /*task*/, Engine* engine) {
    engine->lock.lock();
    engine->hasHandle = false;
    // Counting the handle as a task leaves the question of who frees the engine in one place.
    ++engine->taskCount;
    engine->lock.unlock();
    engine->removeTask();
}

} // namespace jade::rt

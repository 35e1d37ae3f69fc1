#pragma once

#include "runtime-rt/scheduler/task.h"

namespace jade::rt {

/// All that the scheduler knows about a group of tasks.
struct EngineRuntimeConfig {
    int64_t taskLimit = INT64_MAX;
    /// How many of them may run at once.
    int64_t parallelism = INT64_MAX;
    /// How many time slices one of them gets in a row.
    int64_t weight = 1;
    /// How many more checks one of them passes when a slice is over.
    int64_t reductionLimit = 50;
    bool isPaused = false;
};

constexpr EngineRuntimeConfig DefaultEngine;

/// Its address is its id. It lives as long as its handle or any of its tasks.
struct Engine {
    explicit Engine(EngineRuntimeConfig config) : config(config) {}

    /// Guards the counts, the backlog and `isPaused`.
    SpinLock lock;
    EngineRuntimeConfig config;
    int64_t taskCount = 0;
    int64_t runningCount = 0;
    bool hasHandle = true;
    /// Tasks that could run, but for the config. The first `released` have left.
    Buffer<Task*> backlog;
    size_t released = 0;

    bool addTask();
    void removeTask();
    /// Whether the task may run now. If not, the engine keeps it.
    bool admit(Task* task, bool ignoresPause);
    /// One that was admitted has stopped running.
    void leave(Worker& worker);
    void setPaused(Worker& worker, bool isPaused);

private:
    void release(Worker& worker, int64_t count);
};

} // namespace jade::rt

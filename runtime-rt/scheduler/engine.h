#pragma once

#include "runtime-rt/jme/isolate.h"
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
    /// No engine below it has a greater weight or reduction limit.
    bool isCeiling = false;
    bool isPaused = false;
};

constexpr EngineRuntimeConfig DefaultEngine;

/// Its address is its id. A task counts for its own engine and all above that, and runs only if they all let it.
struct Engine {
    Engine(Engine* parent, EngineRuntimeConfig config);

    Engine* const parent;
    /// Its handle, its tasks and the engines below it.
    std::atomic<int64_t> holders = 1;
    std::atomic<bool> isClosed = false;
    /// Who has closed it. This changes with all lists of live tasks locked.
    StopRequest closedBy;
    /// The isolated context that pays for this record, if any.
    Context* meter = nullptr;
    /// Guards all below, but of the config only `isPaused` changes.
    SpinLock lock;
    EngineRuntimeConfig config;
    int64_t taskCount = 0;
    int64_t runningCount = 0;
    /// Tasks that could run, but for the config. The first `released` have left.
    Buffer<Task*> backlog;
    size_t released = 0;
    /// Those that wait for it to have no task.
    WaitQueue watchers;

    static void release(Engine* engine);
    bool contains(const Task* task) const;
    bool isCancelled() const { return isClosed || (parent && parent->isCancelled()); }
    bool isLimited() const { return config.parallelism < INT64_MAX || (parent && parent->isLimited()); }

    bool addTask(Worker& worker);
    void removeTask(Worker& worker);
    /// Whether the task may run now. If not, an engine keeps it.
    bool admit(Worker& worker, Task* task);
    /// One that was admitted has stopped running.
    void leave(Worker& worker);
    void setPaused(Worker& worker, bool isPaused);

private:
    bool mayRun(const Worker& worker) const;
    void uncount(Worker& worker);
    void wake(Worker& worker, int64_t count);
};

} // namespace jade::rt

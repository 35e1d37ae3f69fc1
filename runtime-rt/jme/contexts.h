#pragma once

#include "runtime-rt/jme/isolate.h"
#include "runtime-rt/jme/states.h"
#include "runtime-rt/scheduler/task.h"

#include <atomic>

namespace jade::rt {

/// All that the runtime knows of a context: what it owns, and how much memory it may have.
struct Context {
    /// How many bytes the cleanup code of an isolated context may have beyond the budget.
    static constexpr int64_t CleanupMargin = int64_t{1} << 20;

    /// The nearest one with a budget, which may be this. Generated code reads it.
    Context* meter = nullptr;
    Context* parent = nullptr;
    /// During a visit, the context whose handles it may use too.
    Context* host = nullptr;
    /// Of the nearest isolated context, which may be this. During a visit, the host's.
    Isolate* isolate = nullptr;
    /// It owns `isolate`. A visit may outlive the isolate that it points to, so it must not look there to find out.
    bool isIsolated = false;
    /// It shares its parent's handles and states.
    bool isDerived = false;
    /// Of a host: what is opened during a visit is its own, and not the visitor's.
    bool keepsResources = false;
    /// Of a host: it stands for no budget.
    bool isUnmeteredHost = false;
    /// Of a visit. Otherwise it is the called handler that keeps the host alive.
    bool holdsHost = false;
    /// Of a host: it serves bridges.
    bool isBridgeHost = false;
    /// Of a visit: it leads into or out of an isolated context.
    bool isCrossing = false;
    /// Of a visit: values that were made further out are dropped on the terms of the visited context.
    bool ownsHostsValues = false;
    uint8_t reification = 0;
    /// What of the process it was not given. Its children lack that too. `jade::restrictions` has the same
    /// bits.
    enum Restriction : uint8_t { NoConsole = 1, NoVariables = 2 };
    uint8_t restrictions = 0;
    int64_t budget = INT64_MAX;
    /// Its handle, its tasks, its children, its resources, and each piece of memory that it is charged for.
    std::atomic<int64_t> holders = 1;
    std::atomic<int64_t> usedBytes = 0;
    std::atomic<int64_t> resourceCount = 0;
    States states;

    /// The context that the handles belong to which are opened in this one. It takes null too.
    static Context* ownerIn(Context* context);

    /// Both take null too.
    static Context* hold(Context* context);
    static void release(Context* context);
    /// As `hold`. A task that starts during a visit can outlive the handler that has kept the visit's host alive.
    static Context* holdForTask(Context* context);

    /// Of a meter. Past a budget it gives false if it `mayRefuse`, and otherwise has the task trap at its next check.
    bool charge(Task& task, size_t bytes, bool mayRefuse);
    /// From any thread, and whatever the budget is. Like a charge, it holds the meter.
    void add(size_t bytes);
    void credit(size_t bytes, bool releases = true);
    /// Of a meter: by how many bytes it or one around it is over its budget. It is negative if none is.
    int64_t excess() const;
    /// The budget of the meter that is the furthest over its own, or the nearest to that.
    int64_t tightestBudget() const;
    /// Of a meter: the bytes that the task has left of that budget. It is negative past it.
    int64_t headroom(const Task& task, size_t bytes = 0) const;
};

/// Null if the task's memory is not limited. What a request does under a lock is charged to the context that it is
/// derived from, since a trap there would spoil the lock for all other requests.
inline Context* meterOf(const Task& task) {
    const Context* context = task.context;
    while (task.heldLocks > 0 && context && context->isDerived && !context->host) context = context->parent;
    return context ? context->meter : nullptr;
}

Object* allocateMetered(Task& task, size_t size, uint32_t type, bool mayRefuse);
void freeMetered(Task& task, Object* object);
/// For an object with a `Drop` method that an isolated context without a budget makes: it only records its maker.
Object* allocateOwned(Task& task, size_t size, uint32_t type);
/// Begins a visit to the context that has made such an object, if that lies across the edge of an isolated context.
/// Else it gives null.
Context* visitOwnerOf(Task& task, Object* object);

} // namespace jade::rt

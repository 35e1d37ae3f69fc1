#pragma once

#include "runtime-rt/jme/candidate_table.h"
#include "runtime-rt/jme/cycle_pacer.h"

namespace jade::rt {

/// Frees the cycles that counting alone cannot.
///
/// A new object can only point to older ones, so each cycle is closed by a change of a `var` field of a shared object,
/// or of a captured `var`. At a change that can close one, generated code makes the changed object a *candidate*, which
/// it stays for life. So each cycle has a candidate in it, and counting references costs nothing extra. No such object
/// can go to another task, so nothing here needs a lock.
///
/// A task has one collector for the heap, and one for each arena that it is in. Each is made with its first candidate.
class CycleCollector {
public:
    explicit CycleCollector(const Task& task);

    /// The collector for the arena that the task is in, or else for the heap. It is null until it has a candidate.
    static CycleCollector*& of(Task& task);

    /// Takes a dying object off the list, unless it is a candidate of another collector. Whether it has done so.
    bool forget(Object* object) { return candidates_.remove(object); }
    /// Makes an object a candidate. `region` is the arena whose code has it, if any. Whether a collection is due.
    static bool addCandidate(Task& task, Region* region, Object* object);
    /// For a candidate that dies, or becomes visible to other tasks.
    static void removeCandidate(Task& task, Object* object);

    /// Does the collection that is due, if any. The caller must expect `Drop` methods to run.
    void collectIfDue(Task& task);
    /// Looks at the candidates that the task has made in its current context, before it goes to another. So their
    /// `Drop` methods run where they may use their files and sockets, and before the context closes those.
    void collectBeforeSwitch(Task& task);
    /// Frees what it can without running code of the program, for when a budget of memory is about to run out.
    void reclaim(Task& task);
    /// Reclaims if the heap has grown enough. Cycles can die, and hold memory, while no new candidate is made.
    void beforeAllocation(Task& task, const Heap& heap) {
        if (pacer_.hasChanged(heap)) afterGrowth(task);
    }
    /// During `reclaim` and under a lock, this keeps a dying object until its `Drop` method may run, and gives true.
    static bool defersDropMethod(Task& task, Object* object);

    /// Frees all garbage of a task that ends. In the REPL, the candidates that are left go to the next input.
    static void endTask(Task& task);
    /// Frees all garbage that the code of another context has made in this task, before the task leaves that code.
    static void endCrossing(Task& task) { task.cycles->collectAll(task); }
    /// As `endTask` for the main task, unless nothing could tell the difference before the process ends.
    static void endMainTask(Task& task);
    /// For a task that runs no more code: forgets its candidates.
    static void abandon(Task& task);
    /// Frees the garbage that points into the current arena, before that is closed.
    static void endRegion(Task& task);
    /// Moves the candidates of `other`, which may be null, to `heir`, and disposes of `other`.
    static void adopt(Task& task, CycleCollector*& heir, CycleCollector* other);

private:
    using Extent = CyclePacer::Extent;

    /// How far one search goes.
    struct Scope {
        /// What the pacer has asked for, if anything.
        Extent extent;
        /// Past CandidateTable::RecentCount, it starts from all.
        size_t newestCandidates;
        size_t budget;
    };
    static Scope scopeOf(Extent extent);

    bool mayRunDropMethods(const Task& task) const;
    void afterGrowth(Task& task);
    /// Whether it has found garbage.
    bool collect(Task& task, Scope scope, bool mayRunCode);
    void collectAll(Task& task);
    bool runDeferred(Task& task);

    CandidateTable candidates_;
    /// The candidates that have been added since the task last switched contexts.
    size_t addedInContext_ = 0;
    CyclePacer pacer_;
    Extent due_ = Extent::None;
    /// A collection under a lock has left the cycles with `Drop` methods, which are to go once the lock is released.
    Extent dueAfterLock_ = Extent::None;
    /// The full collections in a row that have not been allowed to run the `Drop` methods that they met.
    size_t sparingCollections_ = 0;
    /// No `Drop` method may run now.
    bool defersDropMethods_ = false;
    /// The dying objects that wait for that to end. Each has the count 1.
    Buffer<Object*> deferred_;
};

} // namespace jade::rt

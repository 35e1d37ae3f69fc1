#pragma once

#include "runtime-rt/buffer.h"
#include "runtime-rt/jme/cycle_pacer.h"

namespace jade::rt {

/// Frees the cycles that counting alone cannot.
///
/// A new object can only point to older ones, so each cycle is closed by a change of a `var` field of a shared object,
/// or of a captured `var`. Before a change that can close one, generated code makes the changed object a *candidate*,
/// which it stays for life. So each cycle has a candidate in it, and counting references costs nothing extra. No such
/// object can go to another task, so nothing here needs a lock.
///
/// A task has one collector for the heap, and one for each arena that it is in. Each is made with its first candidate.
/// The list of candidates does not count as a holder. When a candidate dies by its count, its parts are released at
/// once, and its own bytes wait until the list is next swept.
class CycleCollector {
public:
    explicit CycleCollector(const Task& task) : pacer_(task) {}

    /// The collector for the arena that the task is in, or else for the heap. It is null until it has a candidate.
    static CycleCollector*& of(Task& task);

    /// Makes an object a candidate. `region` is the arena whose code has it, if any. Whether a collection is due.
    static bool addCandidate(Task& task, Region* region, Object* object);
    /// Does the collection that is due, if any. The caller must expect `Drop` methods to run.
    void collectIfDue(Task& task);
    /// Frees what it can without running code of the program, for when a budget of memory is about to run out.
    void reclaim(Task& task);
    /// Looks at the candidates that the task has made in its current context, before it goes to another. So their
    /// `Drop` methods run where they may use their files and sockets, and before the context closes those.
    void collectBeforeSwitch(Task& task);

    /// Frees all garbage of a task that ends. In the REPL, the candidates that are left go to the next input.
    static void endTask(Task& task);
    /// For a task that may run no more code: forgets its candidates.
    static void abandon(Task& task);
    /// Frees the garbage that points into the current arena, before that is closed.
    static void endRegion(Task& task);
    /// Gives the task all candidates of another collector, which may be null, and disposes of that.
    static void adopt(Task& task, CycleCollector*& heir, CycleCollector* other);

    /// Takes over a candidate that has died and released its parts.
    static void bury(Task& task, Object* candidate);
    /// During `reclaim`, this keeps a dying object until its `Drop` method may run, and gives true.
    static bool defersDropMethod(Task& task, Object* object);
    /// For a candidate that has become visible to other tasks: it can no longer be searched.
    static void forgetShared(Task& task);

private:
    using Extent = CyclePacer::Extent;

    /// How far one search goes.
    struct Scope {
        /// What the pacer has asked for, if anything.
        Extent extent;
        size_t newestCandidates;
        size_t budget;
    };
    static Scope scopeOf(Extent extent);

    /// Whether it has found garbage.
    bool collect(Task& task, Scope scope, bool mayRunCode);
    void collectAll(Task& task);
    bool runDeferred(Task& task);
    /// Frees the dead candidates from this position on, and takes them off the list.
    void sweep(Task& task, size_t first = 0);
    size_t liveCount() const { return candidates_.size() - std::min(deadCount_, candidates_.size()); }

    /// Oldest first. One with the count 0 is dying or, once it has lost the flag `IsCandidate`, dead.
    Buffer<Object*> candidates_;
    /// An estimate, since a candidate may die while another arena is current.
    size_t deadCount_ = 0;
    /// The candidates that have been added since the task last switched contexts.
    size_t addedInContext_ = 0;
    CyclePacer pacer_;
    Extent due_ = Extent::None;
    /// No `Drop` method may run now.
    bool defersDropMethods_ = false;
    /// The dying objects that wait for that to end. Each has the count 1.
    Buffer<Object*> deferred_;
    /// A collection under a lock has left the cycles with `Drop` methods, which are to go once the lock is released.
    Extent dueAfterLock_ = Extent::None;
};

} // namespace jade::rt

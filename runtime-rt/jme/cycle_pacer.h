#pragma once

#include "runtime-rt/jme/contexts.h"
#include "runtime-rt/scheduler/runtime.h"

namespace jade::rt {

/// Decides when a task looks for garbage cycles, and how far.
///
/// Most cycles are small and die young, so a *probe* looks only at the newest candidates, for a bounded time. Probes
/// that find nothing become rarer. A *full* collection looks at all candidates. It waits until the candidates, the heap
/// or the open handles have grown in proportion to what the last one found alive, so the total cost stays linear.
class CyclePacer {
public:
    enum class Extent : uint8_t { None, Probe, Full };

    /// How many objects a probe looks at.
    static constexpr size_t ProbeBudget = 4096;

    explicit CyclePacer(const Task& task);

    /// Called for each new candidate, with the number of live ones. Whether there is a reason to `decide` anew.
    /// The growth of the heap is no such reason here, since that is noticed where the task allocates.
    bool countCandidate(const Task& task, size_t candidates) {
        if (candidatesUntilProbe_ > 0) --candidatesUntilProbe_;
        return candidatesUntilProbe_ == 0 || candidates >= full_.candidates ||
               task.runtime().resources.openCount() != handles_ || mayHaveBudget(task);
    }
    /// Whether the task's heap has grown or shrunk since the last decision. It does so by whole pages, and so seldom.
    bool hasChanged(const Heap& heap) const { return &heap != lastHeap_ || heap.bytesInUse() != lastBytes_; }
    /// Gives the collection that is due, if any.
    Extent decide(const Task& task, size_t candidates);
    /// `garbage` and `liveWork` say how many objects the search has found dead and alive.
    void afterSearch(const Task& task, Extent extent, size_t candidates, size_t garbage, size_t liveWork);

private:
    struct Levels {
        size_t candidates = 0;
        int64_t growth = 0;
        size_t handles = 0;
    };

    static bool mayHaveBudget(const Task& task) { return task.region || (task.context && task.context->meter); }
    void measure(const Task& task);
    /// The next full collection waits for `patience` new objects for each that the last one found alive.
    void planFull(size_t patience);

    /// By how many bytes the heap has grown. A worker's heap serves all its tasks, so this is an estimate.
    int64_t growth_ = 0;
    const Heap* lastHeap_;
    size_t lastBytes_;
    size_t handles_ = 0;

    /// The levels at which a probe is due. The candidates are counted down instead.
    Levels probe_;
    size_t probeInterval_ = 0;
    size_t candidatesUntilProbe_ = 0;

    /// The levels after the last full collection, and those at which the next is due.
    Levels afterFull_;
    Levels full_;
    size_t liveWorkOfFull_ = 0;
    /// Under a budget of memory: a full collection is due when fewer bytes than this are left.
    int64_t fullHeadroom_ = 0;
};

} // namespace jade::rt

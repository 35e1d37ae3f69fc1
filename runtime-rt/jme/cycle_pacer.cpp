#include "runtime-rt/jme/cycle_pacer.h"

#include "runtime-rt/jme/candidate_table.h"
#include "runtime-rt/jme/contexts.h"
#include "runtime-rt/jme/region.h"
#include "runtime-rt/scheduler/runtime.h"

namespace jade::rt {
namespace {

/// A probe sees each candidate twice, so that it also finds the cycle that was being built during the one before.
constexpr size_t ShortestProbeInterval = CandidateTable::RecentCount / 2;
constexpr size_t LongestProbeInterval = size_t{1} << 16;
constexpr int64_t ProbeGrowth = int64_t{1} << 20;
constexpr size_t ProbeHandles = 16;

constexpr size_t LeastFullCandidates = 4096;
constexpr int64_t LeastFullGrowth = int64_t{4} << 20;
constexpr size_t LeastFullHandles = 32;
constexpr int64_t UsualObjectBytes = 32;
constexpr size_t PatienceWithoutGarbage = 5;

/// A search among fewer live objects than this costs next to nothing, whatever it finds.
constexpr size_t NegligibleWork = 32;

/// What a task is taken to have allocated when it has moved to another worker, whose heap it cannot compare.
constexpr int64_t GrowthOfMove = ProbeGrowth / 4;

/// The bytes that are left of the tightest budget, that of the context or of the arena.
int64_t headroomOf(const Task& task) {
    const Context* meter = meterOf(task);
    int64_t headroom = meter ? meter->headroom(task) : INT64_MAX;
    return task.region
               ? static_cast<int64_t>(std::min<uint64_t>(std::max<int64_t>(headroom, 0), task.region->headroom()))
               : headroom;
}

} // namespace

CyclePacer::CyclePacer(const Task& task) : lastHeap_(&task.worker()), lastBytes_(lastHeap_->bytesInUse()) {
    afterSearch(task, Extent::Full, 0, 0, 0);
}

void CyclePacer::measure(const Task& task) {
    const Heap* heap = &task.worker();
    size_t bytes = heap->bytesInUse();
    growth_ += heap == lastHeap_ ? static_cast<int64_t>(bytes - lastBytes_) : GrowthOfMove;
    growth_ = std::max<int64_t>(growth_, 0);
    lastHeap_ = heap;
    lastBytes_ = bytes;
    handles_ = task.runtime().resources.openCount();
}

CyclePacer::Extent CyclePacer::decide(const Task& task, size_t candidates) {
    measure(task);
    if (candidates >= full_.candidates || growth_ >= full_.growth || handles_ >= full_.handles) return Extent::Full;
    if (mayHaveBudget(task)) {
        int64_t headroom = headroomOf(task);
        if (headroom > 0 && headroom < fullHeadroom_) return Extent::Full;
        // Without a budget there is nothing to keep to.
        fullHeadroom_ = headroom == INT64_MAX ? 0 : std::max(fullHeadroom_, headroom / 2);
    }
    bool isDue = candidatesUntilProbe_ == 0 || growth_ >= probe_.growth || handles_ >= probe_.handles;
    return isDue ? Extent::Probe : Extent::None;
}

void CyclePacer::afterSearch(const Task& task, Extent extent, size_t candidates, size_t garbage, size_t liveWork) {
    measure(task);
    bool hasPaidOff = 2 * garbage >= liveWork || liveWork < NegligibleWork;
    if (hasPaidOff)
        probeInterval_ = ShortestProbeInterval;
    else if (extent == Extent::Probe)
        probeInterval_ = std::min(4 * probeInterval_, LongestProbeInterval);
    candidatesUntilProbe_ = probeInterval_;
    probe_ = {.growth = growth_ + ProbeGrowth, .handles = handles_ + ProbeHandles};

    if (extent == Extent::Full) {
        afterFull_ = {candidates, growth_, handles_};
        liveWorkOfFull_ = liveWork;
        fullHeadroom_ = 0;
        // While a program only builds up live objects, each full collection is wasted, so they are further apart.
        planFull(hasPaidOff ? 1 : PatienceWithoutGarbage);
    } else if (garbage >= NegligibleWork) {
        planFull(1);
    }
}

void CyclePacer::planFull(size_t patience) {
    size_t objects = patience * liveWorkOfFull_;
    int64_t bytes = static_cast<int64_t>(objects) * UsualObjectBytes;
    full_ = {afterFull_.candidates + std::max(LeastFullCandidates, objects),
             afterFull_.growth + std::max({LeastFullGrowth, afterFull_.growth / 2, bytes}),
             afterFull_.handles + std::max(LeastFullHandles, afterFull_.handles / 4)};
}

} // namespace jade::rt

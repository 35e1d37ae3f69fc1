// The candidates of a task, and the moments at which it looks for garbage among them.

#include "runtime-rt/jme/cycles.h"

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/jme/cycle_garbage.h"
#include "runtime-rt/jme/cycle_search.h"
#include "runtime-rt/jme/objects.h"
#include "runtime-rt/scheduler/isolation.h"
#include "runtime-rt/scheduler/runtime.h"
#include "support/check.h"

namespace jade::rt {
namespace {

/// How many objects the search before a switch of contexts looks at: for each new candidate, and besides.
constexpr size_t SwitchBudget = 16;
constexpr size_t LeastSwitchBudget = 256;
/// How many full collections in a row put `Drop` methods off for a field that is passed `inout`.
constexpr size_t MostSparingCollections = 3;

/// Nothing in a bump region is freed before its end, so its candidates are in no table.
bool isInBumpRegion(Object* object) {
    return (object->info & Object::InRegion) && Region::of(object)->config.allocation == Region::Allocation::Bump;
}

[[gnu::noinline]] CycleCollector* newCollector(const Task& task) { return create<CycleCollector>(task); }

} // namespace

CycleCollector::CycleCollector(const Task& task) : candidates_(task.worker().types), pacer_(task) {}

CycleCollector*& CycleCollector::of(Task& task) { return task.region ? task.region->cycles : task.cycles; }

bool CycleCollector::addCandidate(Task& task, Region* region, Object* object) {
    JADE_CHECK(task.worker().types[object->type()].candidateSlot != 0, "a candidate has room for its position");
    object->info |= Object::IsCandidate;
    if (object->info & Object::InRegion) [[unlikely]] {
        if (isInBumpRegion(object)) return false;
        region = Region::of(object);
    }
    CycleCollector*& home = region ? region->cycles : task.cycles;
    if (!home) [[unlikely]]
        home = newCollector(task);
    CycleCollector& collector = *home;
    collector.candidates_.add(object);
    ++collector.addedInContext_;
    size_t candidates = collector.candidates_.size();
    if (collector.pacer_.countCandidate(task, candidates)) [[unlikely]]
        collector.due_ = std::max(collector.due_, collector.pacer_.decide(task, candidates));
    return collector.due_ != Extent::None;
}

void CycleCollector::removeCandidate(Task& task, Object* object) {
    object->info &= ~Object::IsCandidate;
    Region* region = task.region;
    if (object->info & Object::InRegion) [[unlikely]] {
        if (isInBumpRegion(object)) return;
        region = Region::of(object);
    }
    for (; region; region = region->parent)
        if (region->cycles && region->cycles->candidates_.remove(object)) return;
    bool isRemoved = (task.cycles && task.cycles->candidates_.remove(object)) ||
                     (task.confinement && task.confinement->forgetCandidate(object));
    JADE_CHECK(isRemoved, "a candidate of the cycle collector stays in its task");
}

/// A `Drop` method should not run in the middle of code that has nothing to do with it. It may want the `Mutex` that
/// this code holds, or the field that it has passed `inout`. But a field can be lent for the whole life of a program,
/// so the methods wait for that only until garbage piles up.
bool CycleCollector::mayRunDropMethods(const Task& task) const {
    return task.heldLocks == 0 && (task.lentVariables == 0 || sparingCollections_ >= MostSparingCollections);
}

void CycleCollector::collectIfDue(Task& task) {
    bool mayRunCode = mayRunDropMethods(task);
    Extent extent = std::exchange(due_, Extent::None);
    if (mayRunCode) {
        extent = std::max(extent, std::exchange(dueAfterLock_, Extent::None));
        runDeferred(task);
    } else {
        dueAfterLock_ = std::max(dueAfterLock_, extent);
    }
    if (extent != Extent::None) collect(task, scopeOf(extent), mayRunCode);
}

void CycleCollector::collectBeforeSwitch(Task& task) {
    size_t count = std::exchange(addedInContext_, 0);
    if (count == 0) return;
    // Starting from all candidates must not cost much more than making the new ones did.
    size_t roots = candidates_.size() <= SwitchBudget * count ? count : std::min(count, CandidateTable::RecentCount);
    collect(task, {Extent::None, roots, LeastSwitchBudget + SwitchBudget * count}, mayRunDropMethods(task));
}

void CycleCollector::reclaim(Task& task) {
    size_t before = sparingCollections_;
    collect(task, scopeOf(Extent::Full), false);
    // What has been spared goes at the next chance.
    if (sparingCollections_ > before || !deferred_.empty()) due_ = Extent::Full;
}

[[gnu::noinline]] void CycleCollector::afterGrowth(Task& task) {
    Extent extent = pacer_.decide(task, candidates_.size());
    if (extent == Extent::Full)
        reclaim(task);
    else
        due_ = std::max(due_, extent);
}

bool CycleCollector::defersDropMethod(Task& task, Object* object) {
    CycleCollector* collector = of(task);
    if (!collector || !collector->defersDropMethods_) return false;
    collector->deferred_.push(object);
    return true;
}

CycleCollector::Scope CycleCollector::scopeOf(Extent extent) {
    if (extent == Extent::Full) return {extent, SIZE_MAX, SIZE_MAX};
    return {extent, CandidateTable::RecentCount, CyclePacer::ProbeBudget};
}

bool CycleCollector::collect(Task& task, Scope scope, bool mayRunCode) {
    CycleSearch search(task.worker().types, scope.budget);
    auto addRoot = [&](Object* object) { search.addRoot(object); };
    if (scope.newestCandidates <= CandidateTable::RecentCount) {
        candidates_.forEachRecent(scope.newestCandidates, addRoot);
    } else {
        candidates_.shrink();
        candidates_.forEach(addRoot);
    }
    Buffer<Object*> garbage = search.run(!mayRunCode);
    size_t found = garbage.size();
    if (scope.extent == Extent::Full) sparingCollections_ = search.hasSpared() ? sparingCollections_ + 1 : 0;
    auto tellPacer = [&] {
        if (scope.extent != Extent::None)
            pacer_.afterSearch(task, scope.extent, candidates_.size(), found, search.liveWork());
    };

    // `Drop` methods may make candidates, which must not find this same collection still due.
    tellPacer();
    if (found == 0) return false;
    bool wasDeferring = std::exchange(defersDropMethods_, !mayRunCode);
    destroyGarbage(task, std::move(garbage));
    defersDropMethods_ = wasDeferring;
    tellPacer();
    return true;
}

bool CycleCollector::runDeferred(Task& task) {
    bool hadAny = !deferred_.empty();
    while (!deferred_.empty()) release(&task, deferred_.pop());
    return hadAny;
}

/// The `Drop` methods of one round may leave garbage for the next.
void CycleCollector::collectAll(Task& task) {
    while (runDeferred(task) || (candidates_.size() > 0 && collect(task, scopeOf(Extent::Full), true))) {
    }
}

void CycleCollector::adopt(Task& task, CycleCollector*& heir, CycleCollector* other) {
    if (!other) return;
    other->candidates_.forEach([&](Object* object) {
        if (!heir) heir = create<CycleCollector>(task);
        heir->candidates_.add(object);
    });
    dispose(other);
}

void CycleCollector::endTask(Task& task) {
    if (!task.cycles) return;
    JADE_CHECK(!task.region && task.heldLocks == 0, "a task ends outside all arenas and locks");
    task.cycles->collectAll(task);
    Runtime& runtime = task.runtime();
    if (&task == runtime.foreground) adopt(task, runtime.cyclesAtPrompt, std::exchange(task.cycles, nullptr));
    abandon(task);
}

void CycleCollector::endMainTask(Task& task) {
    const Runtime& runtime = task.runtime();
    auto mayRunCode = [](const TypeInfo& type) { return (type.traits & TypeInfo::CyclesHaveDropMethods) != 0; };
    if (task.cycles && (UsesOnlyMalloc || runtime.settings.checksLeaks ||
                        std::ranges::any_of(std::span(runtime.program.types, runtime.program.typeCount), mayRunCode)))
        endTask(task);
}

void CycleCollector::abandon(Task& task) {
    if (!task.cycles) return;
    // What the main task leaves is never used again.
    if (&task != task.runtime().mainTask)
        task.cycles->candidates_.forEach([](Object* survivor) { survivor->info &= ~Object::IsCandidate; });
    dispose(std::exchange(task.cycles, nullptr));
}

void CycleCollector::endRegion(Task& task) {
    Region& region = *task.region;
    // Objects in the arena have no `Drop` methods and hold nothing on the heap, so they can simply go with it.
    auto forgetThoseInRegion = [&] {
        region.cycles->candidates_.forEach([&](Object* object) {
            if (object->info & Object::InRegion) removeCandidate(task, object);
        });
    };
    forgetThoseInRegion();
    region.cycles->collectAll(task);
    forgetThoseInRegion();
    adopt(task, region.parent ? region.parent->cycles : task.cycles, std::exchange(region.cycles, nullptr));
}

[[gnu::flatten]] uint64_t jade_noteChange(Task* task, Object* object) {
    // A program that grows while it runs makes no test before this call.
    if (std::atomic_ref(object->count).load(std::memory_order_relaxed) <= 0 || (object->info & Object::IsCandidate))
        return 0;
    return CycleCollector::addCandidate(*task, task->region, object) ? 1 : 0;
}

void jade_countLentVariables(Task* task, int64_t change) { task->lentVariables += change; }

void jade_collectCycles(Task* task) {
    if (CycleCollector* collector = CycleCollector::of(*task)) collector->collectIfDue(*task);
}

} // namespace jade::rt

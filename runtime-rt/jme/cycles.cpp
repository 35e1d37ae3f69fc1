// The candidates of a task, and the end of the garbage that a search finds among them.

#include "runtime-rt/jme/cycles.h"

#include "runtime-rt/jme/cycle_search.h"
#include "runtime-rt/jme/objects.h"
#include "runtime-rt/scheduler/runtime.h"
#include "support/check.h"

namespace jade::rt {
namespace {

/// Sweeping waits for this many dead candidates, and for half of the list.
constexpr size_t LeastSwept = 32;
/// How many objects the search before a switch of contexts looks at: for each new candidate, and besides.
constexpr size_t SwitchBudget = 16;
constexpr size_t LeastSwitchBudget = 256;

int32_t countOf(Object* object) { return std::atomic_ref(object->count).load(std::memory_order_relaxed); }

const TypeInfo& typeOf(const Task& task, const Object* object) { return task.worker().types[object->type()]; }

/// A `Drop` method has its value `inout`, and so expects that nothing else can see the value change. In a cycle, it
/// could get at the value through its holder too. So it runs on a copy, and the cycle keeps the value as it was.
void closeCopyOf(Task& task, Object* box) {
    const TypeInfo& type = typeOf(task, box);
    box->info |= Object::IsSpent;
    Object* copy = jade_allocate(&task, box->type());
    std::memcpy(copy + 1, box + 1, type.size - sizeof(Object));
    task.run(type.retainParts, copy);
    release(&task, copy);
}

/// Of a type with a `Drop` method and links. The compiler gives code for copying only to those that are not shared.
bool isSharedObject(const TypeInfo& type) { return !type.retainParts; }

/// Reports the first of the closed objects that is not garbage any more.
void reportResurrected(Task& task, const Buffer<Object*>& closed, const Buffer<Object*>& garbage) {
    for (Object* object : garbage) object->info |= Object::IsSuspect;
    Object** stored = std::ranges::find_if(closed, [](Object* object) { return !(object->info & Object::IsSuspect); });
    for (Object* object : garbage) object->info &= ~Object::IsSuspect;
    if (stored != closed.end()) task.runtime().reportStoredWhileDying(typeOf(task, *stored).name);
}

/// Runs the `Drop` methods of the shared objects among the garbage, or else those of the other values. They may change
/// anything, so this searches again, and gives what is garbage afterwards.
Buffer<Object*> runDropMethods(Task& task, const Buffer<Object*>& garbage, bool closesSharedObjects) {
    // All garbage can be reached from what is held here. Lists and the like are not held, since a second holder would
    // keep them from being changed in place.
    Buffer<Object*> held;
    Buffer<Object*> closing;
    for (Object* object : garbage) {
        const TypeInfo& type = typeOf(task, object);
        bool closes = awaitsDropMethod(type, object) && isSharedObject(type) == closesSharedObjects;
        if (closes) closing.push(object);
        if (!closes && !(object->info & Object::IsCandidate) && object->count > 0) continue;
        ++object->count;
        held.push(object);
    }
    for (Object* object : closing) closesSharedObjects ? runDropMethod(&task, object) : closeCopyOf(task, object);

    CycleSearch search(task.worker().types, SIZE_MAX);
    for (Object* object : held) search.addHeldRoot(object);
    Buffer<Object*> left = search.run(false);
    if (closesSharedObjects) reportResurrected(task, closing, left);
    return left;
}

void destroy(Task& task, Buffer<Object*> garbage) {
    while (true) {
        bool hasDropMethods = false;
        bool hasSharedOnes = false;
        for (Object* object : garbage) {
            if (object->info & Object::HasHandle) removeWeakHandle(&task, object);
            const TypeInfo& type = typeOf(task, object);
            if (!awaitsDropMethod(type, object)) continue;
            hasDropMethods = true;
            hasSharedOnes |= isSharedObject(type);
        }
        if (!hasDropMethods) break;
        garbage = runDropMethods(task, garbage, hasSharedOnes);
    }
    // With the count 0 they are like constants, so they release only what lies outside the garbage.
    for (Object* object : garbage) object->count = 0;
    for (Object* object : garbage) task.run(typeOf(task, object).dropParts, object);
    for (Object* object : garbage)
        object->info& Object::IsCandidate ? CycleCollector::bury(task, object) : freeObject(&task, object);
}

} // namespace

CycleCollector*& CycleCollector::of(Task& task) { return task.region ? task.region->cycles : task.cycles; }

bool CycleCollector::addCandidate(Task& task, Region* region, Object* object) {
    object->info |= Object::IsCandidate;
    if (object->info & Object::InRegion) {
        region = Region::of(object);
        // Nothing in it is freed before its end.
        if (region->config.allocation == Region::Allocation::Bump) return false;
    }
    CycleCollector*& collector = region ? region->cycles : task.cycles;
    if (!collector) collector = create<CycleCollector>(task);
    collector->candidates_.push(object);
    ++collector->addedInContext_;
    collector->due_ = std::max(collector->due_, collector->pacer_.afterCandidate(task, collector->liveCount()));
    return collector->due_ != Extent::None;
}

void CycleCollector::collectIfDue(Task& task) {
    // A `Drop` method that has nothing to do with the code under a lock must not run there: it may want that lock.
    bool mayRunCode = task.heldLocks == 0;
    Extent extent = std::exchange(due_, Extent::None);
    if (mayRunCode) {
        extent = std::max(extent, std::exchange(dueAfterLock_, Extent::None));
        runDeferred(task);
    } else {
        dueAfterLock_ = std::max(dueAfterLock_, extent);
    }
    if (extent != Extent::None) collect(task, scopeOf(extent), mayRunCode);
}

void CycleCollector::reclaim(Task& task) {
    collect(task, scopeOf(Extent::Full), false);
    // What has been spared goes at the next chance.
    due_ = Extent::Full;
}

void CycleCollector::collectBeforeSwitch(Task& task) {
    size_t count = std::exchange(addedInContext_, 0);
    if (count > 0) collect(task, {Extent::None, count, LeastSwitchBudget + SwitchBudget * count}, task.heldLocks == 0);
}

CycleCollector::Scope CycleCollector::scopeOf(Extent extent) {
    if (extent == Extent::Full) return {extent, SIZE_MAX, SIZE_MAX};
    return {extent, CyclePacer::ProbedCandidates, CyclePacer::ProbeBudget};
}

bool CycleCollector::collect(Task& task, Scope scope, bool mayRunCode) {
    size_t first = candidates_.size() - std::min(candidates_.size(), scope.newestCandidates);
    CycleSearch search(task.worker().types, scope.budget);
    for (size_t position = candidates_.size(); position-- > first;)
        if (countOf(candidates_[position]) > 0) search.addRoot(candidates_[position]);
    Buffer<Object*> garbage = search.run(!mayRunCode);
    size_t found = garbage.size();
    auto tellPacer = [&] {
        if (scope.extent != Extent::None) pacer_.afterSearch(task, scope.extent, liveCount(), found, search.liveWork());
    };

    // `Drop` methods may make candidates, which must not find this same collection still due.
    tellPacer();
    bool wasDeferring = std::exchange(defersDropMethods_, !mayRunCode);
    destroy(task, std::move(garbage));
    defersDropMethods_ = wasDeferring;
    sweep(task, first);
    if (found > 0) tellPacer();
    return found > 0;
}

bool CycleCollector::runDeferred(Task& task) {
    bool hadAny = !deferred_.empty();
    while (!deferred_.empty()) release(&task, deferred_.pop());
    return hadAny;
}

/// The `Drop` methods of one round may leave garbage for the next.
void CycleCollector::collectAll(Task& task) {
    while (runDeferred(task) || (!candidates_.empty() && collect(task, scopeOf(Extent::Full), true))) {
    }
}

void CycleCollector::sweep(Task& task, size_t first) {
    size_t kept = std::min(first, candidates_.size());
    for (Object* object : std::span(candidates_.begin() + kept, candidates_.end())) {
        int32_t count = countOf(object);
        if (count < 0)
            object->info &= ~Object::IsCandidate;
        else if (count == 0 && !(object->info & Object::IsCandidate))
            freeObject(&task, object);
        else
            candidates_[kept++] = object;
    }
    deadCount_ -= first == 0 ? deadCount_ : std::min(deadCount_, candidates_.size() - kept);
    candidates_.resize(kept);
}

void CycleCollector::bury(Task& task, Object* candidate) {
    candidate->info &= ~Object::IsCandidate;
    CycleCollector* collector = of(task);
    if (collector && ++collector->deadCount_ >= std::max(LeastSwept, collector->candidates_.size() / 2))
        collector->sweep(task);
}

bool CycleCollector::defersDropMethod(Task& task, Object* object) {
    CycleCollector* collector = of(task);
    if (!collector || !collector->defersDropMethods_) return false;
    collector->deferred_.push(object);
    return true;
}

void CycleCollector::forgetShared(Task& task) {
    for (Region* region = task.region; region; region = region->parent)
        if (region->cycles) region->cycles->sweep(task);
    if (task.cycles) task.cycles->sweep(task);
}

void CycleCollector::adopt(Task& task, CycleCollector*& heir, CycleCollector* other) {
    if (other && !other->candidates_.empty()) {
        if (!heir) heir = create<CycleCollector>(task);
        heir->candidates_.append({other->candidates_.begin(), other->candidates_.size()});
    }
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

void CycleCollector::abandon(Task& task) {
    if (!task.cycles) return;
    task.cycles->sweep(task);
    for (Object* survivor : task.cycles->candidates_) survivor->info &= ~Object::IsCandidate;
    dispose(std::exchange(task.cycles, nullptr));
}

void CycleCollector::endRegion(Task& task) {
    Region& region = *task.region;
    auto isInRegion = [](Object* object) { return (object->info & Object::InRegion) != 0; };
    // Objects in the arena have no `Drop` methods and hold nothing on the heap, so they can simply go with it.
    Buffer<Object*>& candidates = region.cycles->candidates_;
    auto forgetThoseInRegion = [&] {
        candidates.resize(std::ranges::remove_if(candidates, isInRegion).begin() - candidates.begin());
    };
    forgetThoseInRegion();
    region.cycles->collectAll(task);
    forgetThoseInRegion();
    adopt(task, region.parent ? region.parent->cycles : task.cycles, std::exchange(region.cycles, nullptr));
}

uint64_t jade_noteChange(Task* task, Object* object) {
    // A program that grows while it runs makes no test before this call.
    if (countOf(object) <= 0 || (object->info & Object::IsCandidate)) return 0;
    return CycleCollector::addCandidate(*task, task->region, object) ? 1 : 0;
}

void jade_collectCycles(Task* task) {
    if (CycleCollector* collector = CycleCollector::of(*task)) collector->collectIfDue(*task);
}

} // namespace jade::rt

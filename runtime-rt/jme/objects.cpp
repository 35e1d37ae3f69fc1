// The life of an object: allocation, copying on write, weak handles and destruction.

#include "runtime-rt/jme/objects.h"
#include "runtime-rt/intrinsics.h"
#include "runtime-rt/jme/cycle_search.h"
#include "runtime-rt/jme/cycles.h"
#include "runtime-rt/jme/lists.h"
#include "runtime-rt/scheduler/isolation.h"
#include "runtime-rt/scheduler/runtime.h"
#include "support/check.h"

namespace jade::rt {
namespace {

/// Deeper than this, dying objects wait in a list, so that a long chain needs no deep stack.
constexpr unsigned DeepestDrop = 200;

uint32_t& handleSlotOf(const Task* task, Object* object) {
    return reinterpret_cast<uint32_t*>(reinterpret_cast<char*>(object) + task->worker().types[object->type()].size)[-1];
}

[[gnu::noinline]] void freeInRegion(Task* task, Object* object) {
    const TypeInfo& type = task->worker().types[object->type()];
    bool isList = (type.traits & TypeInfo::IsList) != 0;
    Region::of(object)->free(*task, object, isList ? sizeOfList(reinterpret_cast<List*>(object), type) : type.size);
}

void postpone(Task* task, Object* object) {
    if (!task->pending) task->pending = create<Buffer<Object*>>();
    task->pending->push(object);
}

/// Runs the `Drop` method. Whether the object is still to be freed.
[[gnu::noinline]] bool close(Task* task, Object* object) {
    if (CycleCollector::defersDropMethod(*task, object)) return false;
    runDropMethod(task, object);
    if (claim(object)) return true;
    if (Isolate::admitsReport(isolateOf(*task), task->runtime()))
        task->runtime().reportStoredWhileDying(task->worker().types[object->type()].name);
    release(task, object);
    return false;
}

/// Counts one holder less of an object that several tasks can reach. Whether that was the last.
[[gnu::noinline]] bool releaseShared(Object* object) {
    // A count of 0 turns an upgrade away.
    return countOf(object).fetch_add(1, std::memory_order_acq_rel) == -1;
}

bool finishForOwner(Task* task, Object* object);

void finish(Task* task, Object* object) {
    const TypeInfo& type = task->worker().types[object->type()];
    if ((type.traits & TypeInfo::RecordsOwner) && finishForOwner(task, object)) [[unlikely]]
        return;
    if (awaitsDropMethod(type, object) && !close(task, object)) [[unlikely]]
        return;
    // The `Drop` method of a part may collect cycles, which must not look at a candidate that is half released.
    if (object->info & Object::IsCandidate) CycleCollector::removeCandidate(*task, object);
    releaseParts(task, object);
    freeObject(task, object);
}

[[gnu::noinline]] void finishPostponed(Task* task) {
    while (task->depth == 1 && !task->pending->empty()) finish(task, task->pending->pop());
}

/// A `Drop` method runs on the terms of the context that has made its value, whichever task lets go of that last.
/// False if those are the task's own.
[[gnu::noinline]] bool finishForOwner(Task* task, Object* object) {
    if (!awaitsDropMethod(task->worker().types[object->type()], object)) return false;
    if (CycleCollector::defersDropMethod(*task, object)) return true;
    Context* visit = visitOwnerOf(*task, object);
    if (!visit) return false;
    ++task->depth;
    finish(task, object);
    if (task->pending) finishPostponed(task);
    --task->depth;
    jade_endVisit(task, visit);
    return true;
}

[[gnu::noinline]] void destroyInGeneral(Task* task, Object* object) {
    if (countOf(object).load(std::memory_order_relaxed) < 0 && !releaseShared(object)) [[unlikely]]
        return;
    if (object->info & (Object::HasHandle | Object::InRegion)) [[unlikely]] {
        if (object->info & Object::HasHandle)
            removeWeakHandle(task, object);
        else if (Region::of(object)->config.allocation == Region::Allocation::Bump)
            return freeInRegion(task, object);
    }
    object->count = 1;
    // Cleanup code may go deeper, so that what it drops is gone when it expects that.
    if (task->depth >= DeepestDrop && (!task->isShielded || task->depth >= 2 * DeepestDrop)) [[unlikely]]
        return postpone(task, object);
    ++task->depth;
    finish(task, object);
    if (task->pending) finishPostponed(task);
    --task->depth;
}

} // namespace

[[gnu::noinline]] void removeWeakHandle(Task* task, Object* object) {
    Guard guard(task->runtime().weakLock);
    JADE_CHECK(task->runtime().weakHandles.find(task->runtime().weakHandles.handleOf(handleSlotOf(task, object))) ==
                   object,
               "an object knows its place in the table of weak handles");
    task->runtime().weakHandles.remove(handleSlotOf(task, object));
    object->info &= ~Object::HasHandle;
}

void runDropMethod(Task* task, Object* object) {
    const TypeInfo& type = task->worker().types[object->type()];
    JADE_CHECK(awaitsDropMethod(type, object), "a Drop method runs once");
    object->info |= Object::IsClosed;
    // The method gets a reference of its own, which it releases.
    retain(task, object);
    jade_shield(task, type.close, object);
}

void releaseParts(Task* task, Object* object) {
    if (object->info & Object::IsSpecialList) [[unlikely]] {
        auto* list = reinterpret_cast<List*>(object);
        if (list->isView()) return release(task, &ownerOf(list)->header);
        discardChangeLog(list);
    }
    if (Code dropParts = task->worker().types[object->type()].dropParts) task->run(dropParts, object);
}

void adoptParts(Task* task, Object* copy, Object* original) {
    if (Code retainParts = task->worker().types[copy->type()].retainParts) task->run(retainParts, copy);
    release(task, original);
}

void freeObject(Task* task, Object* object) {
    if (object->info & (Object::InRegion | Object::IsMetered)) [[unlikely]]
        return object->info & Object::InRegion ? freeInRegion(task, object) : freeMetered(*task, object);
    task->worker().free(object);
}

void retain(Task* task, Object* object) {
    int32_t count = countOf(object).load(std::memory_order_relaxed);
    if (count > 0)
        ++object->count;
    else if (count < 0)
        jade_retain(task, object);
}

void release(Task* task, Object* object) {
    int32_t count = countOf(object).load(std::memory_order_relaxed);
    if (count > 1)
        --object->count;
    else if (count != 0)
        jade_destroy(task, object);
}

void jade_retainAny(Task* task, Object* object) {
    if (isObject(object)) retain(task, object);
}

void jade_dropAny(Task* task, Object* object) {
    if (isObject(object)) release(task, object);
}

void jade_shareAny(Task* task, Object* object) {
    if (isObject(object)) jade_share(task, object);
}

Object* jade_allocate(Task* task, uint32_t type) {
    paceCycles(task);
    Object* object = allocateIn(task, task->region, task->worker().types[type].size, type, false);
    if (!object) task->runtime().exitOutOfMemory();
    return object;
}

void jade_retain(Task* /*task*/, Object* object) { countOf(object).fetch_sub(1, std::memory_order_relaxed); }

void jade_destroy(Task* task, Object* object) {
    // Most are text or other cells without parts.
    const TypeInfo& type = task->worker().types[object->type()];
    auto flags = static_cast<uint8_t>(object->info);
    bool isOrdinary = countOf(object).load(std::memory_order_relaxed) == 1 && !(flags & ~Object::IsCandidate);
    if (isOrdinary && !type.dropParts && !type.close) return task->worker().free(object);
    if (!isOrdinary || type.close || task->depth >= DeepestDrop) return destroyInGeneral(task, object);
    if (flags != 0 && !(task->cycles && task->cycles->forget(object))) return destroyInGeneral(task, object);
    ++task->depth;
    task->run(type.dropParts, object);
    task->worker().free(object);
    if (task->pending) [[unlikely]]
        finishPostponed(task);
    --task->depth;
}

void jade_share(Task* task, Object* object) {
    int32_t count = countOf(object).load(std::memory_order_relaxed);
    bool isSpecial = (object->info & Object::IsSpecialList) != 0;
    bool isView = isSpecial && reinterpret_cast<List*>(object)->isView();
    // The parts of one that is shared are shared already, but for the changed items of a list with a log.
    if (count <= 0 && (!isSpecial || isView)) return;
    if (count > 0) object->count = -count;
    if (isView) return jade_share(task, &ownerOf(reinterpret_cast<List*>(object))->header);
    if (!task->worker().types[object->type()].shareParts) return;
    // Nothing here waits, so the list can be the worker's.
    Worker& worker = task->worker();
    worker.toShare.push(object);
    if (std::exchange(worker.isSharing, true)) return;
    while (!worker.toShare.empty()) {
        Object* next = worker.toShare.pop();
        if (next->info & Object::IsCandidate) [[unlikely]]
            CycleCollector::removeCandidate(*task, next);
        if (next->info & Object::IsSpecialList) [[unlikely]]
            shareChangedItems(task, reinterpret_cast<List*>(next));
        else
            task->run(worker.types[next->type()].shareParts, next);
    }
    worker.isSharing = false;
}

Object* jade_unshare(Task* task, Object* object, int64_t index) {
    const TypeInfo& type = task->worker().types[object->type()];
    if (type.traits & TypeInfo::IsList) return &unshareList(task, reinterpret_cast<List*>(object), index)->header;
    if (claim(object)) return object;
    JADE_CHECK(!type.close && !(object->info & (Object::IsCandidate | Object::HasHandle)),
               "only an object without an identity is copied on write");
    Object* copy = jade_allocate(task, object->type());
    std::memcpy(copy + 1, object + 1, type.size - sizeof(Object));
    adoptParts(task, copy, object);
    return copy;
}

uint64_t jade_weakHandle(Task* task, Object* object) {
    Guard guard(task->runtime().weakLock);
    if (object->info & Object::IsClosed) return HandleTable::Stale;
    HandleTable& handles = task->runtime().weakHandles;
    if (!(object->info & Object::HasHandle)) {
        handleSlotOf(task, object) = handles.add(object);
        object->info |= Object::HasHandle;
    }
    return handles.handleOf(handleSlotOf(task, object));
}

Object* jade_weakUpgrade(Task* task, uint64_t handle) {
    Guard guard(task->runtime().weakLock);
    auto* object = static_cast<Object*>(task->runtime().weakHandles.find(handle));
    int32_t count = object ? countOf(object).load(std::memory_order_relaxed) : 0;
    while (count != 0 &&
           !countOf(object).compare_exchange_weak(count, count + (count > 0 ? 1 : -1), std::memory_order_relaxed)) {
    }
    return count != 0 ? object : nullptr;
}

} // namespace jade::rt

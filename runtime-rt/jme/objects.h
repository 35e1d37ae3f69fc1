#pragma once

#include "runtime-rt/jme/contexts.h"
#include "runtime-rt/jme/cycles.h"
#include "runtime-rt/jme/region.h"
#include "runtime-rt/scheduler/worker.h"

namespace jade::rt {

void retain(Task* task, Object* object);
void release(Task* task, Object* object);

inline std::atomic_ref<int32_t> countOf(Object* object) { return std::atomic_ref(object->count); }

/// Whether the caller is the only holder. If so, no other task can reach the object, and it counts plainly again.
inline bool claim(Object* object) {
    // Acquire: all that the other holders did is over.
    int32_t count = countOf(object).load(std::memory_order_acquire);
    if (count == -1) object->count = 1;
    return count == 1 || count == -1;
}

/// Completes a copy whose bytes are in place, and lets go of the original.
void adoptParts(Task* task, Object* copy, Object* original);

/// Comes before an allocation, and frees dead cycles if that is due.
inline void paceCycles(Task* task) {
    if (task->cycles && !task->region) [[unlikely]]
        task->cycles->beforeAllocation(*task, task->worker());
}

// The steps in which an object ends, for the cycle collector.
/// From now on, its `Weak`s give `None`.
void removeWeakHandle(Task* task, Object* object);
/// The caller must hold the object.
void runDropMethod(Task* task, Object* object);
/// Lets go of all that it holds.
void releaseParts(Task* task, Object* object);
/// Gives its memory back, without a look at its parts.
void freeObject(Task* task, Object* object);

/// On the heap if there is no region, or the type is not placed in one. Null if there is no memory.
[[gnu::always_inline]] inline Object* allocateIn(Task* task, Region* region, size_t size, uint32_t type,
                                                 bool mayRefuse) {
    if (region && (task->worker().types[type].traits & TypeInfo::IsPlaced))
        return region->allocate(*task, size, type, mayRefuse);
    if (meterOf(*task)) [[unlikely]]
        return allocateMetered(*task, size, type, mayRefuse);
    if (task->context && task->context->isolate && (task->worker().types[type].traits & TypeInfo::RecordsOwner))
        return allocateOwned(*task, size, type);
    return task->worker().allocate(size, type);
}

} // namespace jade::rt

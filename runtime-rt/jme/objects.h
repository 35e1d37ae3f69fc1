#pragma once

#include "runtime-rt/jme/contexts.h"
#include "runtime-rt/jme/region.h"
#include "runtime-rt/scheduler/worker.h"

namespace jade::rt {

void retain(Task* task, Object* object);
void release(Task* task, Object* object);

// The steps in which an object ends, for the cycle collector.
/// From now on, its `Weak`s give `None`.
void removeWeakHandle(Task* task, Object* object);
/// The caller must hold the object.
void runDropMethod(Task* task, Object* object);
/// Gives its memory back, without a look at its parts.
void freeObject(Task* task, Object* object);

/// On the heap if there is no region, or the type is not placed in one. Null if there is no memory.
inline Object* allocateIn(Task* task, Region* region, size_t size, uint32_t type, bool mayRefuse) {
    if (region && (task->worker().types[type].traits & TypeInfo::IsPlaced))
        return region->allocate(*task, size, type, mayRefuse);
    if (meterOf(*task)) [[unlikely]]
        return allocateMetered(*task, size, type, mayRefuse);
    if (task->context && task->context->isolate && (task->worker().types[type].traits & TypeInfo::RecordsOwner))
        return allocateOwned(*task, size, type);
    return task->worker().allocate(size, type);
}

} // namespace jade::rt

// The end of a dead cycle. No object of it is freed before all `Drop` methods have run, so each sees its neighbours
// whole.

#include "runtime-rt/jme/cycle_garbage.h"

#include "runtime-rt/jme/cycle_search.h"
#include "runtime-rt/jme/cycles.h"
#include "runtime-rt/jme/objects.h"
#include "runtime-rt/scheduler/runtime.h"

namespace jade::rt {
namespace {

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

} // namespace

void destroyGarbage(Task& task, Buffer<Object*> garbage) {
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
    for (Object* object : garbage) {
        if (object->info & Object::IsCandidate) CycleCollector::removeCandidate(task, object);
        // With the count 0 it is like a constant, so the garbage releases only what lies outside it.
        object->count = 0;
    }
    for (Object* object : garbage) task.run(typeOf(task, object).dropParts, object);
    for (Object* object : garbage) freeObject(&task, object);
}

} // namespace jade::rt

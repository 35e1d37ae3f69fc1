// The end of dead cycles.
//
// Garbage without `Drop` methods is simply freed. With them, the order matters, and each method may change anything,
// or store a part of the garbage somewhere alive. So the cycles end one by one, holders first, and each is searched
// again after code has run. What a cycle merely holds dies by its count, in the usual order.

#include "runtime-rt/jme/cycle_garbage.h"

#include "runtime-rt/jme/cycle_order.h"
#include "runtime-rt/jme/cycle_search.h"
#include "runtime-rt/jme/cycles.h"
#include "runtime-rt/jme/links.h"
#include "runtime-rt/jme/objects.h"
#include "runtime-rt/scheduler/isolation.h"
#include "runtime-rt/scheduler/runtime.h"
#include "support/check.h"

namespace jade::rt {
namespace {

using Objects = std::span<Object*>;

const TypeInfo& typeOf(const Task& task, const Object* object) { return task.worker().types[object->type()]; }

bool anyAwaitsDropMethod(const Task& task, Objects objects) {
    return std::ranges::any_of(objects, [&](Object* object) { return awaitsDropMethod(typeOf(task, object), object); });
}

/// Whether it is a shared object or a cell. A further holder makes no difference to those, but it would keep a list or
/// a move-only value from being changed in place.
bool hasIdentity(const TypeInfo& type) { return (type.traits & TypeInfo::IsShared) || type.candidateSlot != 0; }

void removeWeakHandles(Task& task, Objects dead) {
    for (Object* object : dead)
        if (object->info & Object::HasHandle) removeWeakHandle(&task, object);
}

/// For objects that only hold each other, and have no `Drop` method left to run.
void freeTogether(Task& task, Objects dead) {
    removeWeakHandles(task, dead);
    for (Object* object : dead) {
        if (object->info & Object::IsCandidate) CycleCollector::removeCandidate(task, object);
        // With the count 0 it is like a constant, so the dead release only what lies outside them.
        object->count = 0;
    }
    for (Object* object : dead) releaseParts(&task, object);
    for (Object* object : dead) freeObject(&task, object);
}

/// The first of `objects` that passes the test and is not among `others`, or null.
Object* firstMissing(Objects objects, Objects others, auto test) {
    for (Object* object : others) object->info |= Object::IsSuspect;
    auto missing = std::ranges::find_if(
        objects, [&](Object* object) { return !(object->info & Object::IsSuspect) && test(object); });
    for (Object* object : others) object->info &= ~Object::IsSuspect;
    return missing != objects.end() ? *missing : nullptr;
}

/// One cycle that was dead when the collection began.
class DeadCycle {
public:
    /// The caller has a reference to each of `held`. The other members may have been freed since.
    DeadCycle(Task& task, Objects members, Objects held) : task_(task), members_(members), held_(held) {
        std::ranges::sort(members_);
    }

    /// Ends the cycle, and with it the caller's references. False if code has changed it so that it may be alive.
    bool end() {
        while (true) {
            Buffer<Object*> dead = search();
            if (firstMissing(held_, dead, [](Object* /*object*/) { return true; })) return false;
            if (!anyAwaitsDropMethod(task_, dead)) {
                freeTogether(task_, dead);
                return true;
            }
            removeWeakHandles(task_, dead);
            if (runMethodsOfSharedObjects()) continue;

            // The `Drop` method of a move-only value has that value `inout`, so nothing else may lead to it by then.
            if (cutFields([&](Object* target) { return ownsValueToDrop(target); })) continue;
            cutFields([&](Object* target) { return std::ranges::binary_search(members_, target); });
            for (Object* object : held_) release(&task_, object);
            return true;
        }
    }

private:
    Buffer<Object*> search() {
        CycleSearch search(task_.worker().types, SIZE_MAX);
        search.stayAmong(members_);
        for (Object* object : held_) search.addHeldRoot(object);
        Buffer<Object*> dead = search.run(false);
        for (Object* object : held_) ++object->count;
        return dead;
    }

    bool runMethodsOfSharedObjects() {
        bool hasRun = false;
        for (Object* object : held_) {
            if (!awaitsDropMethod(typeOf(task_, object), object)) continue;
            runDropMethod(&task_, object);
            hasRun = true;
        }
        return hasRun;
    }

    /// Whether releasing the object would run the `Drop` method of a value in the cycle.
    bool ownsValueToDrop(Object* start) {
        Buffer<Object*> owned;
        auto add = [&](Object* object) {
            if (std::ranges::binary_search(members_, object) && object->count == 1) owned.push(object);
        };
        for (add(start); !owned.empty();) {
            Object* object = owned.pop();
            const TypeInfo& type = typeOf(task_, object);
            if (awaitsDropMethod(type, object)) return true;
            if (type.links) forEachLink(type, object, add);
        }
        return false;
    }

    /// Empties each `var` field and cell that has a pointer which `isCut` accepts, and then releases what was in them.
    /// They stay locked for good, so to touch one is a trap. Whether there was any.
    bool cutFields(auto isCut) {
        Buffer<Object*> taken;
        for (Object* object : held_) {
            auto* bytes = reinterpret_cast<char*>(object);
            const Link* table = typeOf(task_, object).links;
            for (const Link* link = table; link->kind != Link::End; ++link) {
                auto lockIfCut = [&](Object* target) {
                    if (isCut(target)) bytes[link->lock] = 1;
                };
                if (link->lock != 0) followLink(table, *link, bytes, lockIfCut);
            }
            // Nobody has a field of a dead object `inout`, so each locked one is cut.
            auto take = [&](Object*& target) { taken.push(std::exchange(target, nullptr)); };
            for (const Link* link = table; link->kind != Link::End; ++link)
                if (link->lock != 0 && bytes[link->lock] != 0) followLink(table, *link, bytes, take);
        }
        for (Object* object : taken) release(&task_, object);
        return !taken.empty();
    }

    Task& task_;
    /// Sorted by address.
    Objects members_;
    Objects held_;
};

/// Gives the objects of the cycles that could not be ended, with a reference to each.
Buffer<Object*> endCyclesInOrder(Task& task, const Buffer<Object*>& garbage) {
    CycleOrder cycles(task.worker().types, garbage);

    // Before any code runs: hold on to each cycle, and to what has lost its last holder in an earlier round.
    Buffer<Object*> orphans;
    for (Object* object : garbage)
        if (object->count == 0) orphans.push(object);
    Buffer<Object*> held;
    Buffer<size_t> endsOfHeld;
    for (size_t position = 0; position < cycles.size(); ++position) {
        for (Object* object : cycles[position])
            if (hasIdentity(typeOf(task, object))) held.push(object);
        endsOfHeld.push(held.size());
    }
    for (Object* object : orphans) ++object->count;
    for (Object* object : held) ++object->count;

    for (Object* object : orphans) release(&task, object);
    Buffer<Object*> undecided;
    for (size_t position = 0, start = 0; position < cycles.size(); start = endsOfHeld[position++]) {
        Objects own(held.begin() + start, held.begin() + endsOfHeld[position]);
        JADE_CHECK(!own.empty(), "each cycle passes through a shared object or a cell");
        if (!DeadCycle(task, cycles[position], own).end()) undecided.append(own);
    }
    return undecided;
}

} // namespace

void destroyGarbage(Task& task, Buffer<Object*> garbage) {
    while (anyAwaitsDropMethod(task, garbage)) {
        Buffer<Object*> undecided = endCyclesInOrder(task, garbage);

        // Either a method has stored them, or it has linked them through new objects. A search without bounds tells.
        CycleSearch search(task.worker().types, SIZE_MAX);
        for (Object* object : undecided) search.addHeldRoot(object);
        garbage = search.run(false);
        auto isClosed = [](Object* object) { return (object->info & Object::IsClosed) != 0; };
        if (Object* stored = firstMissing(undecided, garbage, isClosed);
            stored && Isolate::admitsReport(isolateOf(task), task.runtime()))
            task.runtime().reportStoredWhileDying(typeOf(task, stored).name);
    }
    freeTogether(task, garbage);
}

} // namespace jade::rt

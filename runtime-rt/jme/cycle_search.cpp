// Trial deletion. While a search runs, the flag `IsSuspect` marks the objects that it has reached and not yet found to
// be alive.

#include "runtime-rt/jme/cycle_search.h"

#include "support/check.h"

#include <atomic>

namespace jade::rt {
namespace {

uint32_t tagAt(const char* value, uint32_t size) {
    uint32_t tag = 0;
    std::memcpy(&tag, value, size == 1 ? 1 : size == 2 ? 2 : 4);
    return tag;
}

template <typename Visit> void followVariant(const Link* table, const Link& link, char* value, Visit& visit);

/// Visits the objects that the rows from `link` on name within a value.
template <typename Visit>
[[gnu::always_inline]] inline void followLinks(const Link* table, const Link* link, char* value, Visit& visit) {
    for (; link->kind != Link::End; ++link) {
        // Optimised code may keep a field that it has `inout` in registers, so its memory may point to what is freed.
        if (link->lock != 0 && value[link->lock] != 0) continue;
        if (link->kind != Link::Pointer) [[unlikely]]
            followVariant(table, *link, value + link->offset, visit);
        else if (Object* target = *reinterpret_cast<Object**>(value + link->offset); isObject(target))
            visit(target);
    }
}

/// This recurses only as deep as enums are nested in one value.
template <typename Visit> void followVariant(const Link* table, const Link& link, char* value, Visit& visit) {
    if (tagAt(value, link.tagSize) == link.variant) followLinks(table, table + link.firstOfVariant, value, visit);
}

} // namespace

/// Visits only objects that can be in a cycle of this task's: no constants, and none that other tasks can reach.
template <typename Visit>
[[gnu::always_inline]] inline void CycleSearch::forEachLink(Object* object, Visit visit) const {
    auto visitOwn = [&](Object* target) {
        if (std::atomic_ref(target->count).load(std::memory_order_relaxed) >= 0) visit(target);
    };
    const TypeInfo& type = types_[object->type()];
    if (!(type.traits & TypeInfo::IsList))
        return followLinks(type.links, type.links, reinterpret_cast<char*>(object), visitOwn);
    auto* list = reinterpret_cast<List*>(object);
    for (char *item = list->items(), *end = item + list->length * type.size; item < end; item += type.size)
        followLinks(type.links, type.links, item, visitOwn);
}

size_t CycleSearch::workFor(const Object* object) const {
    bool isList = (types_[object->type()].traits & TypeInfo::IsList) != 0;
    return 1 + (isList ? reinterpret_cast<const List*>(object)->length : 0);
}

/// Whether the object takes part in the search.
[[gnu::always_inline]] inline bool CycleSearch::mark(Object* object) {
    if (object->info & Object::IsSuspect) return true;
    if (object->count == 0 || !types_[object->type()].links) return false;
    object->info |= Object::IsSuspect;
    reached_.push(object);
    return true;
}

void CycleSearch::markAlive(Object* object) {
    object->info &= ~Object::IsSuspect;
    alive_.push(object);
    ++aliveCount_;
}

/// Whether a link to the object, from one that was reached, has been subtracted from its count.
bool CycleSearch::wasSubtracted(const Object* target) const {
    return (target->info & Object::IsSuspect) || (target->count > 0 && types_[target->type()].links);
}

void CycleSearch::addRoot(Object* object) {
    bool isMarked = object->count > 0 && mark(object);
    JADE_CHECK(isMarked, "a search starts at a live object of one task that has links");
}

void CycleSearch::addHeldRoot(Object* object) {
    // An earlier root may be the same object, and its count 0 by now.
    if (!(object->info & Object::IsSuspect)) addRoot(object);
    --object->count;
}

void CycleSearch::subtractInnerReferences() {
    size_t kept = 0;
    // The loop adds to `reached_`.
    for (size_t next = 0; next < reached_.size(); ++next) { // NOLINT(modernize-loop-convert)
        Object* object = reached_[next];
        size_t work = workFor(object);
        if (work > budget_) {
            skipped_.push(object);
            continue;
        }
        budget_ -= work;
        liveWork_ += work;
        reached_[kept++] = object;
        forEachLink(object, [&](Object* target) {
            if (!mark(target)) return;
            JADE_CHECK(target->count > 0, "each reference to an object is counted");
            --target->count;
        });
    }
    reached_.resize(kept);
}

/// It goes level by level, so that the processor can wait for the memory of many objects at once.
void CycleSearch::restoreFromAlive() {
    Buffer<Object*> level;
    while (!alive_.empty()) {
        std::swap(level, alive_);
        alive_.resize(0);
        for (Object* object : level) {
            forEachLink(object, [&](Object* target) {
                if (!wasSubtracted(target)) return;
                ++target->count;
                if (target->info & Object::IsSuspect) markAlive(target);
            });
        }
    }
}

Buffer<Object*> CycleSearch::run(bool sparesDropMethods) {
    subtractInnerReferences();

    // An object that is known to be alive must have a count above 0 from here on, to be told from a constant. Those
    // that are only taken to be alive get a count on loan.
    Buffer<Object*> assumed = std::move(skipped_);
    for (Object* object : assumed) {
        object->info &= ~Object::IsSuspect;
        ++object->count;
    }
    for (Object* object : reached_) {
        if (sparesDropMethods && awaitsDropMethod(types_[object->type()], object)) {
            assumed.push(object);
            ++object->count;
        }
        if (object->count > 0) markAlive(object);
    }
    restoreFromAlive();

    // Often all is alive, and then the objects need not be read once more.
    if (aliveCount_ == reached_.size()) reached_.resize(0);
    size_t garbageCount = 0;
    for (Object* object : reached_) {
        if (!(object->info & Object::IsSuspect)) continue;
        reached_[garbageCount++] = object;
        liveWork_ -= workFor(object);
        forEachLink(object, [&](Object* target) {
            if (wasSubtracted(target)) ++target->count;
        });
    }
    reached_.resize(garbageCount);
    for (Object* object : reached_) object->info &= ~Object::IsSuspect;
    for (Object* object : assumed) --object->count;
    return std::move(reached_);
}

} // namespace jade::rt

// Trial deletion. While a search runs, the flag `IsSuspect` marks the objects that it has reached and not yet found to
// be alive.

#include "runtime-rt/jme/cycle_search.h"

#include "runtime-rt/jme/links.h"
#include "support/check.h"

namespace jade::rt {

template <typename Visit>
[[gnu::always_inline]] inline void CycleSearch::forEachLink(Object* object, Visit visit) const {
    rt::forEachLink(types_[object->type()], object, [&](Object* target) {
        if (bounds_.empty() || std::ranges::binary_search(bounds_, target)) visit(target);
    });
}

size_t CycleSearch::workFor(const Object* object) const {
    bool isList = (types_[object->type()].traits & TypeInfo::IsList) != 0;
    const auto* list = reinterpret_cast<const List*>(object);
    return 1 + (isList && !list->isView() ? list->length : 0);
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
            hasSpared_ = true;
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

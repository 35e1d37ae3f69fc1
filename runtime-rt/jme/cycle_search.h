#pragma once

#include "runtime-rt/abi.h"
#include "runtime-rt/buffer.h"

namespace jade::rt {

/// Finds garbage cycles by trial deletion. It takes the objects that some roots lead to, and subtracts the references
/// among them from their counts. An object with a count left is held from outside, by a variable for example, so it is
/// alive, and so is all that it leads to. The others hold only each other.
///
/// This is right for any subset of the objects and references, since a reference that is left out counts as one from
/// outside. So a search may stop early, and may skip a field that is being changed.
///
/// A search runs no code of the program, does not recurse along objects, and puts all counts back.
class CycleSearch {
public:
    /// It follows the links of about `budget` objects and list items at most.
    CycleSearch(const TypeInfo* types, size_t budget) : types_(types), budget_(budget) {}

    /// Keeps the search to these objects, which are sorted by address. Some of them may have been freed.
    void stayAmong(std::span<Object* const> objects) { bounds_ = objects; }

    void addRoot(Object* object);
    /// Adds a root, and gives up the caller's reference to it. That may be the last: then the root is garbage.
    void addHeldRoot(Object* object);

    /// Gives the garbage, holders before what only they hold. With `sparesDropMethods`, an object whose `Drop` method
    /// has yet to run counts as alive.
    Buffer<Object*> run(bool sparesDropMethods);

    /// After `run`: the objects and list items that it has looked at in vain.
    size_t liveWork() const { return liveWork_; }
    /// After `run`: whether it has counted an object as alive for its `Drop` method.
    bool hasSpared() const { return hasSpared_; }

private:
    template <typename Visit> void forEachLink(Object* object, Visit visit) const;
    size_t workFor(const Object* object) const;
    bool mark(Object* object);
    void subtractInnerReferences();
    void markAlive(Object* object);
    bool wasSubtracted(const Object* target) const;
    void restoreFromAlive();

    const TypeInfo* types_;
    size_t budget_;
    /// Empty if there are none.
    std::span<Object* const> bounds_;
    size_t liveWork_ = 0;
    bool hasSpared_ = false;
    /// The objects whose links are subtracted, in the order in which they were reached.
    Buffer<Object*> reached_;
    /// Those that were reached, but did not fit the budget.
    Buffer<Object*> skipped_;
    /// The live objects whose links are still to be added back.
    Buffer<Object*> alive_;
    size_t aliveCount_ = 0;
};

/// Whether the object has a `Drop` method that has not been started.
inline bool awaitsDropMethod(const TypeInfo& type, const Object* object) {
    return type.close && !(object->info & Object::IsClosed);
}

} // namespace jade::rt

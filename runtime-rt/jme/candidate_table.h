#pragma once

#include "runtime-rt/abi.h"
#include "runtime-rt/buffer.h"

#include <bit>

namespace jade::rt {

/// The objects from which the cycle collector starts. The table does not count as a holder: each object keeps its
/// position in four bytes of its own, and leaves the table when it dies.
class CandidateTable {
public:
    /// How many of the latest additions the table remembers.
    static constexpr size_t RecentCount = 256;

    explicit CandidateTable(const TypeInfo* types) : types_(types) {}

    size_t size() const { return size_; }

    void add(Object* object) {
        if (firstFree_ == NoPosition) addFreeEntry();
        uint32_t position = positionOf(object) = firstFree_;
        firstFree_ = std::exchange(entries_[position], reinterpret_cast<uintptr_t>(object)) >> 1;
        ++size_;
        recent_[addedCount_++ % RecentCount] = position;
    }

    /// False if the object is not in this table.
    bool remove(Object* object) {
        uint32_t position = positionOf(object);
        if (objectAt(position) != object) return false;
        entries_[position] = freeEntry(std::exchange(firstFree_, position));
        --size_;
        return true;
    }

    /// `visit` may remove the object that it is given.
    void forEach(auto visit) const {
        for (size_t position = 0; position < entries_.size(); ++position)
            if (Object* object = objectAt(position)) visit(object);
    }

    /// Visits what is left of the latest `count` additions, newest first. It may visit an object twice.
    void forEachRecent(size_t count, auto visit) const {
        for (size_t age = 1; age <= std::min({count, addedCount_, RecentCount}); ++age)
            if (Object* object = objectAt(recent_[(addedCount_ - age) % RecentCount])) visit(object);
    }

    /// Once most entries are free, this moves the others together, so that `forEach` costs what the size suggests.
    void shrink() {
        if (entries_.size() <= 4 * std::max(size_, RecentCount)) return;
        CandidateTable dense(types_);
        forEach([&](Object* object) { dense.add(object); });
        *this = std::move(dense);
    }

private:
    static constexpr uint32_t NoPosition = UINT32_MAX;

    /// A free entry is odd, and names the next free one.
    static uintptr_t freeEntry(uint32_t next) { return uintptr_t{next} << 1 | 1; }

    [[gnu::noinline]] void addFreeEntry() {
        firstFree_ = entries_.size();
        entries_.push(freeEntry(NoPosition));
    }
    Object* objectAt(size_t position) const {
        bool isUsed = position < entries_.size() && entries_[position] % 2 == 0;
        return isUsed ? std::bit_cast<Object*>(entries_[position]) : nullptr;
    }
    uint32_t& positionOf(Object* object) const {
        return *reinterpret_cast<uint32_t*>(reinterpret_cast<char*>(object) + types_[object->type()].candidateSlot);
    }

    const TypeInfo* types_;
    Buffer<uintptr_t> entries_;
    uint32_t firstFree_ = NoPosition;
    size_t size_ = 0;
    /// A ring of positions.
    std::array<uint32_t, RecentCount> recent_;
    size_t addedCount_ = 0;
};

} // namespace jade::rt

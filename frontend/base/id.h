#pragma once

#include "frontend/base/stable_vector.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <compare>
#include <cstdint>
#include <vector>

namespace jade {

using llvm::ArrayRef;
using llvm::DenseMap;
using llvm::DenseSet;
using llvm::SmallVector;
using llvm::StringRef;

/// An index into one kind of table. A default-constructed id is absent and converts to false.
template <typename Tag> struct Id {
    static constexpr uint32_t Absent = UINT32_MAX;
    uint32_t index = Absent;

    constexpr Id() = default;
    constexpr explicit Id(size_t position) : index(static_cast<uint32_t>(position)) {}
    constexpr explicit operator bool() const { return index != Absent; }
    constexpr auto operator<=>(const Id&) const = default;
    friend llvm::hash_code hash_value(Id id) { return id.index; } // NOLINT(readability-identifier-naming)
};

/// A table that only its own kind of id can index. Choose a StableVector where references must outlive an `add`.
template <typename Key, typename Value, typename Storage = std::vector<Value>> class IdVector {
public:
    Key add(Value value) {
        values_.push_back(std::move(value));
        return Key(values_.size() - 1);
    }
    Value& operator[](Key id) { return values_[id.index]; }
    const Value& operator[](Key id) const { return values_[id.index]; }
    size_t size() const { return values_.size(); }
    void reserve(size_t count) { values_.reserve(count); }
    auto ids() const {
        return llvm::map_range(llvm::seq<size_t>(0, size()), [](size_t position) { return Key(position); });
    }
    auto begin() { return values_.begin(); }
    auto end() { return values_.end(); }
    auto begin() const { return values_.begin(); }
    auto end() const { return values_.end(); }

private:
    Storage values_;
};

} // namespace jade

// NOLINTNEXTLINE(bugprone-std-namespace-modification): the standard allows this for a type of our own
template <typename Tag> struct std::hash<jade::Id<Tag>> {
    size_t operator()(jade::Id<Tag> id) const { return id.index; }
};

template <typename Tag> struct llvm::DenseMapInfo<jade::Id<Tag>> {
    static jade::Id<Tag> getEmptyKey() { return jade::Id<Tag>(UINT32_MAX - 1); }
    static jade::Id<Tag> getTombstoneKey() { return jade::Id<Tag>(UINT32_MAX - 2); }
    static unsigned getHashValue(jade::Id<Tag> id) { return id.index * 37U; }
    static bool isEqual(jade::Id<Tag> a, jade::Id<Tag> b) { return a == b; }
};

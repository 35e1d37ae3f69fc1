// Values that are known while compiling: the arguments and results of meta code.
#pragma once

#include "frontend/db/types.h"

#include <optional>

namespace jade {

class CompilerDB;
using ValueId = Id<struct ValueTag>;

/// A value that is known while compiling. It depends on no layout.
struct Value {
    TypeId type;
    /// A scalar's bytes, the index of a variant, or for a function what `Values::function` packs.
    uint64_t bits = 0;
    /// A string, or the items of a list of scalars.
    StringRef bytes;
    /// Fields, items, captures, or what a `dyn` holds. An absent one has been moved away.
    ArrayRef<ValueId> parts;

    /// For a function: the declaration that holds its lambda and the type arguments, as one Nominal.
    TypeId instance() const { return TypeId(bits >> 32); }
    uint32_t lambda() const { return static_cast<uint32_t>(bits); }
};

/// Interns values, so that equal values have equal ids.
class Values {
public:
    explicit Values(CompilerDB& db) : db_(db) {}

    const Value& operator[](ValueId id) const { return values_[id]; }
    size_t size() const { return values_.size(); }
    size_t bytesInUse() const { return storage_.getBytesAllocated() + values_.size() * 2 * sizeof(Value); }

    ValueId intern(Value value);
    ValueId integer(int64_t number) { return intern({Types::I64, static_cast<uint64_t>(number)}); }
    ValueId truth(bool isTrue) { return intern({Types::Bool, isTrue ? 1U : 0U}); }
    ValueId text(StringRef bytes);
    ValueId list(TypeId item, ArrayRef<ValueId> items);
    ValueId tuple(ArrayRef<ValueId> parts);
    ValueId record(SmallVector<std::pair<StringRef, ValueId>> fields);
    ValueId function(TypeId type, TypeId instance, uint32_t lambda, ArrayRef<ValueId> captures) {
        return intern({.type = type, .bits = uint64_t{instance.index} << 32 | lambda, .parts = captures});
    }

    SmallVector<ValueId> itemsOf(ValueId list);
    /// Absent if it has no field of this name.
    ValueId fieldOf(ValueId value, StringRef name) const;
    /// The value as text, much as `Display` would write it. Long and deep values are cut short.
    std::string show(ValueId id, unsigned depth = 0) const;

private:
    std::string showItems(const Value& list, unsigned depth) const;
    std::string showFields(ValueId id, unsigned depth) const;

    CompilerDB& db_;
    IdVector<ValueId, Value, StableVector<Value>> values_;
    /// For each hash the latest value that has it, and for each value the one before it with the same hash.
    DenseMap<uint32_t, ValueId> byHash_;
    IdVector<ValueId, ValueId> sameHash_;
    llvm::BumpPtrAllocator storage_;
};

} // namespace jade

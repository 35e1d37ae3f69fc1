#pragma once

#include "mir/type_view.h"
#include "runtime-rt/abi.h"

// How values lie in memory: the same for native code, the interpreter and every target.
//
// Zero bytes are a valid, empty value of every type, as far as copying and dropping go. So a move can leave zeros
// behind, and no flags are needed to know what is still to be dropped.

namespace jade::mir {

using ObjectTypeId = Id<struct ObjectTypeTag>;

enum class Shape : uint8_t {
    Scalar,   // a number, or an address that owns nothing
    Fields,   // side by side; a function is its code and its captures, a `dyn` its table and its box
    Tagged,   // the index of a variant, then its fields
    Nullable, // one variant's fields, or all zeros for the only other variant, which has none
    Boxed,    // a pointer to a counted object. A variant without fields is its index + 1 instead
};

/// A scalar within a value.
struct Leaf {
    uint32_t offset = 0;
    /// A scalar type, `Address` or `Box`.
    TypeId type;
    /// Different variants keep different things in these bytes.
    bool isShared = false;
    bool mayBeImmediate = false;
    /// It is the `storage` of an rt::Text.
    bool isOfText = false;
};

struct Layout {
    static constexpr size_t MostLeaves = 8;

    Shape shape = Shape::Scalar;
    uint32_t size = 0;
    uint32_t alignment = 1;
    bool isCounted = false;
    /// Whether `leaves` is complete. It is not for large values.
    bool hasLeaves = true;
    /// Which of its parts are counted depends on a tag.
    bool isCountedByTag = false;
    SmallVector<Leaf, 2> leaves;
    /// The offset of a word that is never zero or, in a Nullable, that is zero only for the empty variant.
    std::optional<uint32_t> niche;
    TypeId tagType;
};

/// The fields of a struct, tuple or variant, within the value or within its object.
struct Fields {
    TypeList types;
    SmallVector<uint32_t> offsets;
    /// For a `var` field of a shared object, the byte that is set while it is passed `inout`; else 0.
    SmallVector<uint32_t> locks;
    ObjectTypeId object;
    uint32_t end = 0;

    /// The `index` of the instructions for a field's lock. Locks of one key may be the same byte. Sharing a key by
    /// chance only keeps a check that could have gone.
    uint32_t lockKey(size_t field) const { return static_cast<uint32_t>(object.index * size_t{1009} + field); }
};

struct ObjectType {
    std::string name;
    /// The type whose values point to it; `Box` for those that only MIR knows.
    TypeId type;
    Fields fields;
    /// For a list, the type of its items.
    TypeId item;
    uint32_t size = 0;
    /// As in rt::TypeInfo.
    uint32_t candidateSlot = 0;
    /// For a variant of an enum, its index.
    uint32_t variant = 0;
};

/// What in a program can tell when a value dies. Where nothing can, values move and die as early as possible.
struct Observers {
    DenseSet<TypeId> weakTargets;
    bool hasDropMethods = false;
    /// Not all code is known, so any shared type may turn out to be the target of a `Weak`.
    bool isOpenEnded = false;

    bool empty() const { return weakTargets.empty() && !hasDropMethods && !isOpenEnded; }
};

class Layouts {
public:
    Layouts(const TypeView& types, Observers observers) : types_(types), observers_(std::move(observers)) {}

    const Layout& operator[](TypeId type) {
        return type.index < layoutsByType_.size() && layoutsByType_[type.index] ? *layoutsByType_[type.index]
                                                                                : add(type);
    }
    /// For a type of any shape but Scalar.
    const Fields& fieldsOf(TypeId type, unsigned variant = 0);
    size_t variantCount(TypeId type) const { return types_.variantCount(type); }
    /// The types of a variant's fields. Unlike `fieldsOf`, this lays nothing out.
    TypeList partsOf(TypeId type, unsigned variant);

    ObjectTypeId listObject(TypeId list);
    /// An object for captures, a cell, a handler or a `dyn` value. Its fields keep their order.
    ObjectTypeId boxObject(StringRef name, ArrayRef<TypeId> types, bool hasLocks = false);
    const ObjectType& operator[](ObjectTypeId id) const { return objects_[id]; }
    void rename(ObjectTypeId id, std::string name) { objects_[id].name = std::move(name); }
    /// Makes room for the object's position among the candidates of the cycle collector. No field moves.
    void addCandidateSlot(ObjectTypeId id);
    StableName stableNameOf(ObjectTypeId id) const;
    const auto& objects() const { return objects_; }

    /// Whether a `Drop` method or a `Weak` could tell when a value of this type dies.
    bool isObservable(TypeId type);
    /// Whether an object may be made in an arena, provided that no `Weak` can see it or one of its parts die.
    bool fitsInArena(ObjectTypeId object) { return types_.canCrossArena(objects_[object].type); }
    /// The `Own(Shared)` types among that of an object and those of its parts.
    TypeList sharedTypesIn(ObjectTypeId object);
    /// Whether a value of one type can have one of the other within it.
    bool canHold(TypeId whole, TypeId part);
    /// Whether it can have one within it, or get at one through a closure, a `dyn` value or a `Weak`.
    bool canReach(TypeId whole, TypeId part);
    /// A type and all that it can hold. Only `Box` if it can hold a closure or a `dyn` value, and so anything.
    TypeList typesReachedFrom(TypeId whole);

private:
    bool isBoxed(TypeId type);
    bool isWeakTarget(TypeId type);
    /// Whether the declaration of an enum holds that enum inline, with any type arguments.
    bool isRecursive(TypeId enumType);
    /// Searches the types that a value has within it, as far as `enter` allows.
    bool anyPart(TypeId type, llvm::function_ref<bool(TypeId)> matches, llvm::function_ref<bool(TypeId)> enter);
    Fields arrange(ArrayRef<TypeId> types, uint32_t start, bool keepsOrder);
    void addObject(Fields& fields, std::string name, TypeId type, uint32_t variant = 0);
    const Layout& add(TypeId type);
    Layout compute(TypeId type);
    Layout computeEnum(TypeId type);
    Layout computeArray(TypeId type);
    void include(Layout& layout, const Fields& fields);

    const TypeView& types_;
    Observers observers_;
    std::deque<Layout> layouts_;
    std::vector<const Layout*> layoutsByType_;
    std::unordered_map<TypeId, std::vector<Fields>> variants_;
    IdVector<ObjectTypeId, ObjectType, StableVector<ObjectType>> objects_;
    DenseMap<std::pair<StringRef, TypeId>, ObjectTypeId> objectsByKey_;
    DenseMap<DeclId, bool> recursive_;
    DenseMap<TypeId, bool> observable_;
    DenseMap<std::pair<TypeId, TypeId>, bool> holds_;
};

} // namespace jade::mir

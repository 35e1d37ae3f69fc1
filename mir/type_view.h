// All that MIR and the back ends know about types.
//
// Only lowering can see the front end's database. The layouts, the passes and the back ends get this view instead. It
// shows concrete types and their parts, but no declarations, syntax or checked code. An answer never changes.
// `mir/lower/checked_types.cpp` implements it.
#pragma once

#include "frontend/db/policies.h"
#include "frontend/db/stable_names.h"

#include <string>

namespace jade::mir {

class TypeView {
public:
    virtual ~TypeView() = default;

    const Type& operator[](TypeId type) const { return types_[type]; }
    /// Each TypeId so far is less than this.
    size_t size() const { return types_.size(); }

    // Kinds of declared types.
    bool isStruct(TypeId type) const { return isDeclaredAs(type, DeclKind::Struct); }
    bool isNewtype(TypeId type) const { return isDeclaredAs(type, DeclKind::Newtype); }
    bool isEnum(TypeId type) const { return isDeclaredAs(type, DeclKind::Enum); }
    /// A value of a service's type is the record of a handler.
    bool isService(TypeId type) const { return isDeclaredAs(type, DeclKind::Service); }

    // Types of the standard library, with any type arguments.
    bool isList(TypeId type) const { return isItem(type, items_.list); }
    /// An array is declared as a struct whose one field is its first item. So a walk over types needs no case for it,
    /// but a walk over the bytes of a value does.
    bool isArray(TypeId type) const { return isItem(type, items_.array); }
    bool isText(TypeId type) const { return isItem(type, items_.str); }
    bool isPointer(TypeId type) const { return isItem(type, items_.pointer); }
    bool isOptionOrResult(TypeId type) const { return isItem(type, items_.option) || isItem(type, items_.result); }
    virtual bool isDeclaredInLibrary(TypeId type) const = 0;

    // Parts. A type that is no enum counts as one with a single variant.
    virtual size_t variantCount(TypeId type) const = 0;
    /// The fields of a tuple, record, struct, newtype or variant. Empty for other types.
    virtual TypeList fieldTypes(TypeId type, unsigned variant = 0) const = 0;
    /// The number of items of an array.
    virtual uint64_t lengthOf(TypeId array) const = 0;
    /// Whether a field of a struct is declared `var`.
    virtual bool isVarField(TypeId type, size_t field) const = 0;
    /// A declared type over its own parameters: `Tree[T]` for `Tree[i64]`.
    virtual TypeId genericFormOf(TypeId type) const = 0;

    // Properties.
    virtual const Policies& policiesOf(TypeId type) const = 0;
    virtual bool isCopyable(TypeId type) const = 0;
    /// Whether it is an enum whose variants have no fields.
    virtual bool isPlainEnum(TypeId type) const = 0;
    /// Whether C could declare the type, whose fields then keep their order.
    virtual bool hasCLayout(TypeId type) const = 0;
    /// Whether values of the type can be copied into or out of an arena.
    virtual bool canCrossArena(TypeId type) const = 0;
    /// Whether the type stands for a shared object without holding it, as `Weak` does.
    virtual bool refersToObject(TypeId type) const = 0;

    // Names.
    /// The type as a user writes it.
    virtual std::string nameOf(TypeId type) const = 0;
    /// The name of an enum's variant, or that of another declared type without its arguments. Otherwise empty.
    virtual StringRef variantName(TypeId type, unsigned variant) const = 0;
    /// Empty for a field that has only a position.
    virtual StringRef fieldName(TypeId type, size_t field, unsigned variant = 0) const = 0;
    virtual StableName stableNameOf(TypeId type) const = 0;
    /// The type for which the intrinsic `typeId` has given this number.
    virtual TypeId withNumber(int64_t number) const = 0;

    /// The id of a tuple type, for storage that only MIR knows. The table of types grows if the tuple is new.
    virtual TypeId tupleOf(ArrayRef<TypeId> items) const = 0;

protected:
    TypeView(const Types& types, const LanguageItems& items) : types_(types), items_(items) {}

private:
    virtual bool isDeclaredAs(TypeId type, DeclKind kind) const = 0;
    bool isItem(TypeId type, DeclId item) const {
        return types_[type].kind == TypeKind::Nominal && types_[type].decl == item;
    }

    const Types& types_;
    const LanguageItems& items_;
};

} // namespace jade::mir

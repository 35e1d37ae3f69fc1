// Types, and the table that interns them.
//
// Rows, protocols with their arguments, bounds and the unknowns of the solver are all represented as types too, so that
// one substitution and one unification serve them all.
#pragma once

#include "frontend/base/id.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/Support/Allocator.h>

#include <bit>
#include <deque>
#include <functional>
#include <unordered_map>

namespace jade {

using TypeId = Id<struct TypeTag>;
using DeclId = Id<struct DeclTag>;
using TypeList = SmallVector<TypeId, 4>;

enum class TypeKind : uint8_t {
    // The type of what has been reported as wrong. It fits everything, so that one mistake gives one error.
    Error,
    Never,
    Bool,
    Char,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
    Address,  // only in MIR: a machine address that owns nothing
    Box,      // only in MIR: a counted object, whose contents its header names
    Tuple,    // args
    Record,   // args and names, sorted by name
    Nominal,  // decl, args. For a protocol, service or typefn bound, they leave out the subject. number: 1 for `!Bound`
    Dyn,      // args: the protocol
    Function, // args: the parameters, the result, the row
    Inout,    // args: the type of a parameter that is passed `inout`
    Own,      // args: the type of a function value's parameter that is `own`. A `def` has that as a modifier
    Row,      // args: services, Throws, then row parameters. Substitution never merges equal entries
    Throw,    // args: the error
    TagCase,  // decl
    Computed, // decl, args: a typefn or `meta` expression whose arguments are still generic
    Value,    // number: a compile-time value, as the argument of a typefn
    Param,    // decl, and number: its position among the generics in scope
    Variable, // number: an unknown of the solver
};

struct Type {
    TypeKind kind = TypeKind::Error;
    /// For a function or `dyn` type: it is written with `:> Share(Send)`.
    bool isSend = false;
    /// `TypeKind` says what these four hold for each kind.
    DeclId decl;
    uint32_t number = 0;
    ArrayRef<TypeId> args;
    ArrayRef<StringRef> names;

    // `Types::intern` computes the rest. Each flag says whether the type or any part of it has that kind.
    bool hasVariables = false;
    bool hasParams = false;
    bool hasError = false;
    bool hasComputed = false;
    /// The number of its parts, itself included.
    uint32_t weight = 1;
    uint32_t depth = 1;

    bool isInteger() const { return kind >= TypeKind::I8 && kind <= TypeKind::U64; }
    bool isSigned() const { return kind >= TypeKind::I8 && kind <= TypeKind::I64; }
    bool isFloat() const { return kind == TypeKind::F32 || kind == TypeKind::F64; }
    bool isScalar() const { return kind >= TypeKind::Bool && kind <= TypeKind::F64; }
    bool isTooLarge() const;
    /// The size of a scalar in bits, and 64 for any other type.
    unsigned bitWidth() const;

    ArrayRef<TypeId> parameters() const { return args.drop_back(2); }
    TypeId result() const { return args[args.size() - 2]; }
    TypeId row() const { return args.back(); }
};

/// Adds a word to a hash, for the tables that intern types and values.
constexpr uint64_t mixHash(uint64_t hash, uint64_t word) { return (std::rotl(hash, 23) ^ word) * 0x9E3779B97F4A7C15; }

/// Interns types, so that equal types have equal ids.
class Types {
public:
    static constexpr TypeId Error{size_t(TypeKind::Error)};
    static constexpr TypeId Never{size_t(TypeKind::Never)};
    static constexpr TypeId Bool{size_t(TypeKind::Bool)};
    static constexpr TypeId Char{size_t(TypeKind::Char)};
    static constexpr TypeId I32{size_t(TypeKind::I32)};
    static constexpr TypeId I64{size_t(TypeKind::I64)};
    static constexpr TypeId U8{size_t(TypeKind::U8)};
    static constexpr TypeId U16{size_t(TypeKind::U16)};
    static constexpr TypeId U32{size_t(TypeKind::U32)};
    static constexpr TypeId U64{size_t(TypeKind::U64)};
    static constexpr TypeId F32{size_t(TypeKind::F32)};
    static constexpr TypeId F64{size_t(TypeKind::F64)};
    static constexpr TypeId Address{size_t(TypeKind::Address)};
    static constexpr TypeId Box{size_t(TypeKind::Box)};
    static constexpr TypeId Unit{size_t(TypeKind::Tuple)};
    static constexpr TypeId EmptyRow{size_t(TypeKind::Tuple) + 1};

    Types();

    /// Gives the type that a Computed one stands for, once its arguments are concrete.
    std::function<TypeId(TypeId)> compute;
    /// Orders two types of one kind by their stable names, leaving their arguments aside.
    std::function<std::strong_ordering(TypeId, TypeId)> compareHeads;

    const Type& operator[](TypeId id) const { return types_[id]; }
    size_t size() const { return types_.size(); }
    TypeId intern(Type type);
    TypeId make(TypeKind kind, ArrayRef<TypeId> args) { return intern({.kind = kind, .args = args}); }
    TypeId nominal(DeclId decl, ArrayRef<TypeId> args = {}) {
        return intern({.kind = TypeKind::Nominal, .decl = decl, .args = args});
    }
    /// The unknown of a solver that has this number.
    TypeId variable(size_t number);
    TypeId record(SmallVector<std::pair<StringRef, TypeId>> fields);
    TypeId function(ArrayRef<TypeId> parameters, TypeId result, TypeId row, bool isSend = false);
    /// Spreads rows among the entries, and brings all into the order of `precedes`.
    TypeId row(ArrayRef<TypeId> entries);
    /// The order of a row's entries, and so of the hidden parameters that stand for them. It goes by kind, then by
    /// name, then by arguments, so it is the same in every program.
    bool precedes(TypeId a, TypeId b) const;

    /// The same type with each of its arguments replaced.
    TypeId mapArgs(TypeId type, llvm::function_ref<TypeId(TypeId)> replace);
    TypeId substitute(TypeId type, ArrayRef<TypeId> args);
    TypeList substituteAll(ArrayRef<TypeId> types, ArrayRef<TypeId> args);
    /// The arguments of a protocol, service or bound, after the subject that they leave out.
    TypeList withSubject(TypeId subject, TypeId interface) const;
    /// Whether `part` is the type itself, or occurs anywhere within it.
    bool mentions(TypeId type, TypeId part) const;
    /// The type of a parameter's value, without its `inout` or `own`.
    TypeId withoutMode(TypeId type) const { return isInout(type) || isOwn(type) ? types_[type].args[0] : type; }
    bool isOwn(TypeId type) const { return types_[type].kind == TypeKind::Own; }
    bool isInout(TypeId type) const { return types_[type].kind == TypeKind::Inout; }

private:
    std::strong_ordering compare(TypeId a, TypeId b) const;

    IdVector<TypeId, Type, StableVector<Type>> types_;
    /// A hash table with chains: the latest type of each hash, and for each type the previous one of the same hash.
    DenseMap<uint64_t, TypeId> byHash_;
    IdVector<TypeId, TypeId> sameHash_;
    std::vector<TypeId> variables_;
    llvm::BumpPtrAllocator storage_;
};

/// `i64`, `bool` and so on; empty for a kind that has no name of its own.
StringRef builtinName(TypeKind kind);

} // namespace jade

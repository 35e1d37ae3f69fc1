// A declaration, a declaration with type arguments, and the names by which C++ code refers to the library's.
#pragma once

#include "frontend/db/types.h"
#include "frontend/syntax/tree.h"

namespace jade {

class CompilerDB;

enum class DeclKind : uint8_t {
    Module,   // members: its items
    Builtin,  // index: the TypeKind
    Struct,   // members: Fields. A blueprint is a Struct, whose last field lists the fields that were set
    Newtype,  // members: one Field
    Enum,     // members: Variants
    Tag,      // members: Variants
    Variant,  // members: Fields
    Alias,    // of a type or, with `isRow`, of a row
    Protocol, // members: Functions
    Service,  // members: Functions
    Provide,  // members: Functions and Constants
    Function, // members: Parameters, `self` included
    Constant,
    Field, // members: Overrides
    Parameter,
    Generic,
    Override, // what a profile sets in the Field that is its parent
    Thunk,    // an expression that is evaluated while compiling
};

/// Anything that is declared outside a function's body. Its type is not here: ask `Signatures` for that.
struct Decl {
    DeclKind kind = DeclKind::Module;
    Modifiers modifiers;
    StringRef name;
    /// The place of its name.
    SourceRange range;
    NodeId node;
    DeclId parent;
    DeclId module;
    /// Its position among its parent's members, or for a Generic among the generics in scope.
    uint32_t index = 0;
    /// All generics in its scope, with those of its parent first. A protocol's and a service's start with `Self`.
    SmallVector<DeclId, 2> generics;
    SmallVector<DeclId, 2> members;

    bool isInterface() const { return kind == DeclKind::Protocol || kind == DeclKind::Service; }
    bool isDataType() const { return kind == DeclKind::Struct || kind == DeclKind::Newtype || kind == DeclKind::Enum; }
    bool isValue() const {
        return kind == DeclKind::Function || kind == DeclKind::Constant || kind == DeclKind::Variant;
    }
};

/// A declaration together with the arguments for its generics.
struct Instance {
    DeclId decl;
    TypeList args;

    bool operator<(const Instance& other) const { return std::tie(decl, args) < std::tie(other.decl, other.args); }
    bool operator==(const Instance&) const = default;

    struct Hash {
        size_t operator()(const Instance& instance) const {
            size_t hash = instance.decl.index;
            for (TypeId arg : instance.args) hash = hash * 1'000'003 + arg.index;
            return hash;
        }
    };
};

/// A map whose values keep their addresses while it grows.
template <typename Value> using InstanceMap = std::unordered_map<Instance, Value, Instance::Hash>;

/// The declarations of the standard library that every program has.
struct LanguageItems {
#define JADE_CORE_ITEM(member, module, name) DeclId member;
#include "frontend/db/language_items.def"
};

/// The positions of the variants of `Option` and `Result`.
constexpr uint32_t NoneVariant = 0, SomeVariant = 1, OkVariant = 0, ErrVariant = 1;

/// The declarations of the standard library that are loaded only when `Library::item` is asked for them.
enum class LibraryItem : uint8_t {
#define JADE_LIBRARY_ITEM(item, module, name) item,
#include "frontend/db/language_items.def"
};

/// A row of runtime-rt/intrinsics.def.
enum class Intrinsic : uint16_t {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define JADE_INLINE(number, name, signature) name = number,
#define JADE_RUNTIME JADE_INLINE
#include "runtime-rt/intrinsics.def"
};

} // namespace jade

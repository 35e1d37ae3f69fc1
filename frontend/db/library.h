// What the compiler takes from the standard library by name: the items of language_items.def, the intrinsics, and the
// few settings that it needs before any JDL can run.
#pragma once

#include "frontend/db/decl.h"

#include <optional>

namespace jade {

class Library {
public:
    explicit Library(CompilerDB& db) : db_(db) {}

    /// Fills `CompilerDB::items`, once their modules are loaded. False, with an error, if the library lacks one.
    bool findCoreItems();
    /// The declaration of an item. Its module is loaded if need be.
    DeclId item(LibraryItem item);
    /// The same by name, for tools. What the compiler itself needs has a row in language_items.def.
    DeclId item(StringRef module, StringRef name);
    TypeId type(LibraryItem item);
    /// Whether a type is this item, with any arguments. It loads nothing.
    bool is(TypeId type, LibraryItem item) const;
    /// A module that the standard library must have. It is loaded if need be.
    DeclId module(StringRef path);

    TypeId strType();
    TypeId listOf(TypeId element);
    /// The type `[item; length]`. The length is a type too: a result of `lengthType`, a parameter or an unknown.
    TypeId arrayOf(TypeId item, TypeId length);
    /// The type that stands for a number as the length of an array.
    TypeId lengthType(uint64_t count);
    /// The number that such a type stands for. Absent for any other type.
    std::optional<uint64_t> countOf(TypeId length) const;
    /// Whether the type is a list or an array. The first argument of both is the type of the items.
    bool hasItems(TypeId type) const;
    /// Which intrinsic a function is, if it is one.
    std::optional<Intrinsic> intrinsicOf(DeclId function) const;
    /// Whether the default root context binds this entry of a row.
    bool isRootService(TypeId entry);

    // Settings that are read as literals (seeds.cpp)

    /// Why the blueprint `Rings` forbids code in `module` to use the module `used`. Empty if it does not.
    StringRef ringObstacle(StringRef module, StringRef used);
    /// A limit on meta code: the field of this name in the blueprint `MetaContext`.
    uint64_t metaLimit(StringRef name);

private:
    NodeId seedValue(LibraryItem blueprint, StringRef field);

    CompilerDB& db_;
};

} // namespace jade

// What code may learn of a type, and do with it, without spelling its name.
//
// Ordinary code obeys `pub`, `private`, `Create(Factory)` and the rings because names are resolved under those rules.
// Reflection, computed types and type parameters use no names, so they ask here. In each function, `code` is the
// declaration whose body or signature makes the attempt.

#pragma once

#include "frontend/db/compiler_db.h"

namespace jade::access {

/// Whether the code could write the name of a type, protocol or service, given the right import.
bool mayName(CompilerDB& db, DeclId type, DeclId code);

/// Whether generic code may build a type that it has as an argument, and call its static members. If the code cannot
/// name the type, it may do so only where the type's own module has passed the type to it.
bool mayUseArgument(CompilerDB& db, DeclId type, DeclId code);

/// For a type without `pub`: whether any module could get it from a public signature, while its own module never passes
/// it to the code.
bool isExposedUnasked(const CompilerDB& db, DeclId type, DeclId code);

/// Whether `.[...]` may read or write a field of this type, or evaluate its default.
bool mayReach(CompilerDB& db, DeclId type, DeclId field, DeclId code);

/// The blueprint that has declared a field which a specialisation has inherited. For any other field, the type itself.
DeclId declarerOf(const CompilerDB& db, DeclId type, DeclId field);

// Each of these reports what it refuses.

bool requireReach(CompilerDB& db, DeclId type, DeclId field, DeclId code, SourceRange range);
bool requireArgument(CompilerDB& db, TypeId type, DeclId code, SourceRange range);
/// For `T.[variant](...)`.
bool requireConstruction(CompilerDB& db, TypeId type, unsigned variant, DeclId code, SourceRange range);
/// For `T.[field]`. By name, code gets a default only by building the type.
bool requireDefault(CompilerDB& db, TypeId type, unsigned variant, TypeId held, DeclId code, SourceRange range);
/// For the `result` of a typefn or a `meta` type. `site` is where that is written, if this is still known.
bool requireNameable(CompilerDB& db, TypeId computed, TypeId result, DeclId site);

} // namespace jade::access

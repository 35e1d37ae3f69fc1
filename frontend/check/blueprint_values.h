// Where the values of a blueprint's fields come from: a default, an override in a specialisation, or the user's code.
// The library computes defaults again once it has read the settings, and has to leave what the user's code has set.
#pragma once

#include "frontend/check/body.h"
#include "frontend/db/solver.h"

namespace jade {

constexpr StringRef SettingsModule = "jade::blueprints::settings";

/// Whether the declaration has this name, and is in this module of the standard library. False for an absent one.
bool isLibraryDecl(const CompilerDB& db, DeclId decl, StringRef module, StringRef name);

/// The overrides of a field that have an effect: the last one that replaces the whole value, and those after it.
ArrayRef<DeclId> overridesInForce(const CompilerDB& db, DeclId field);

/// Whether an override of the field names another field. Its overrides then count as part of its default.
bool hasComputedOverride(CompilerDB& db, DeclId field);

/// The path that an override sets, such as `pool.size`.
std::string pathTextOf(const CompilerDB& db, DeclId setting);

/// The statement that adds `path` to the `explicitlySet` of `blueprint`, which is a place of the type `type`.
ExprId markAsSet(CompilerDB& db, Body& body, ExprId blueprint, TypeId type, StringRef path, SourceRange range);

/// Takes an assignment, or a call with `inout` arguments. If one of `places` is inside a blueprint, the result marks
/// that path as set and then makes the change, as a profile does. Otherwise the result is `change` itself.
ExprId withChangesMarked(CompilerDB& db, Body& body, Solver& solver, ArrayRef<ExprId> places, ExprId change);

/// Reports code that takes the value of a `Setting` which no blueprint has read, and so would always get the default.
void checkUnreadSettings(CompilerDB& db, const Body& body);

/// Turns each call of `Setting.of` and `Secret.of` in the body of `decl` into one that also says where it is written.
/// By that, the library tells the variables that a host has given a context from those that the context names itself.
void markSettingOrigins(CompilerDB& db, Body& body, DeclId decl);

/// The function type of a slot that a specialisation adds as `start = code`, with no type.
TypeId inferSlotSignature(CompilerDB& db, DeclId field);

} // namespace jade

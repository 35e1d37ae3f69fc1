// What follows a dot. That is a field or getter of a value, or a static member of a type. Method calls are in
// `calls.h`.
#pragma once

#include "frontend/check/body_checker.h"
#include "frontend/check/forms/names.h"

namespace jade {

ExprId checkMember(BodyChecker& checker, NodeId node, TypeId expected);

/// Reads the field `name` of a value. Absent if the value has no field of this name.
ExprId checkField(BodyChecker& checker, ExprId base, NodeId name, SourceRange range);

/// Reads the field at a position, without asking whether it is visible.
ExprId buildFieldAt(BodyChecker& checker, ExprId base, uint32_t index, SourceRange range);

/// Finds a method, getter or constant that a provide or a bound gives to the type. Reports nothing if there is none.
std::optional<Instance> findMember(BodyChecker& checker, TypeId type, StringRef name, SourceRange range);

/// Finds the member in `Type.name`, which may also be a variant or an operation. Absent after an error.
std::optional<Instance> staticMember(BodyChecker& checker, const Entity& owner, NodeId name, SourceRange range);

/// Reports a private member of another module.
void requireVisible(BodyChecker& checker, DeclId member, SourceRange range);

} // namespace jade

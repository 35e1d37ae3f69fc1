// The form `base.[descriptor]`. It reads a field of a value, tests for a variant, gives a field's default, or builds a
// value. `meta/access.h` decides whether the current code may do so.
#pragma once

#include "frontend/check/body_checker.h"
#include "frontend/check/forms/names.h"

namespace jade {

/// The type that the base of a `.[...]` names. Absent if the base is a value.
TypeId typeBeforeDescriptor(BodyChecker& checker, NodeId member);

/// Whether the current code may build the type that a name stands for, and call its static members. Reports an error if
/// not.
bool mayUseType(BodyChecker& checker, const Entity& written, TypeId type, SourceRange range);

/// Checks `value.[descriptor]` or `Type.[descriptor]`.
ExprId checkMetaMember(BodyChecker& checker, NodeId node);

/// Checks `Type.[variant](fields)`, where `written` is the type and `fields` a tuple. Without fields, that node is
/// absent.
ExprId checkConstruction(BodyChecker& checker, TypeId written, NodeId descriptor, NodeId fields, SourceRange range);

} // namespace jade

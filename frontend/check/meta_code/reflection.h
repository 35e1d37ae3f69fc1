// The form `base.[descriptor]`. It reads a field of a value, tests for a variant, gives a field's default, or builds a
// value. `meta/access.h` decides whether the current code may do so.
#pragma once

#include "frontend/check/body_checker.h"
#include "frontend/check/forms/names.h"

namespace jade {

/// Whether the current code may build the type that a name stands for, and call its static members. Reports an error if
/// not.
bool mayUseType(BodyChecker& checker, const Entity& written, TypeId type, SourceRange range);

/// Checks `value.[descriptor]` or `Type.[descriptor]`.
ExprId checkMetaMember(BodyChecker& checker, NodeId node);

/// Checks a call whose callee is `base.[descriptor]`. That builds a variant, calls the function in a field, or is one
/// of the forms in argument_tuples.h.
ExprId checkMetaCall(BodyChecker& checker, NodeId node);

} // namespace jade

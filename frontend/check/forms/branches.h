// Choices between branches. These are `if` and `match`, and the rules for types that `try` and `with` share with them.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// The type that all branches of a choice must have: the expected one, or else a new unknown.
TypeId resultTypeFor(BodyChecker& checker, TypeId expected, SourceRange range);

/// Checks one of several ways to compute a value of the type `result`. If that is `()`, the branch's value is
/// discarded.
ExprId checkBranch(BodyChecker& checker, NodeId node, TypeId result);

/// The type of a choice among these branches. It is `Never` if none of them finishes, and otherwise `result`.
TypeId joinedType(BodyChecker& checker, TypeId result, ArrayRef<ExprId> branches);

/// Checks the condition of an `if` or a `while`. The names of a `val pattern = value` go into the current scope.
ExprId checkCondition(BodyChecker& checker, NodeId node);

ExprId checkIf(BodyChecker& checker, NodeId node, TypeId expected);

ExprId checkMatch(BodyChecker& checker, NodeId node, TypeId expected);

} // namespace jade

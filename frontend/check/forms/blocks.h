// Blocks, and the `val` and `var` statements in them.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

ExprId checkBlock(BodyChecker& checker, NodeId node, TypeId expected);

/// The statement that gives a variable its first value.
ExprId bindVariable(BodyChecker& checker, VariableId variable, ExprId value);

/// Checks `val pattern: type = value else { ... }`, or the same with `var`.
ExprId checkBinding(BodyChecker& checker, NodeId node);

} // namespace jade

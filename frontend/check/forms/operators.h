// Operators and `as`. On scalars an operator is built in. On any other type it calls the method of a protocol.
#pragma once

#include "frontend/check/body_checker.h"
#include "frontend/check/forms/arguments.h"

namespace jade {

/// The protocol through which a type can have this operator. Absent if only scalars have it.
DeclId protocolOfOperator(BodyChecker& checker, Tok op);

/// Whether a type is a number, or is a literal's unknown that may become one. A `family` narrows that to `Integer` or
/// `Float`.
bool isNumberType(BodyChecker& checker, TypeId type, DeclId family = {});

/// Whether the operator is built in for this type of its left operand.
bool isBuiltInOperator(BodyChecker& checker, Tok op, TypeId type);

ExprId checkUnary(BodyChecker& checker, NodeId node, TypeId expected);

/// Checks a whole chain such as `a + b + c` in a loop, since recursing into a long one could overflow the stack.
ExprId checkBinary(BodyChecker& checker, NodeId node, TypeId expected);

/// Checks `left op right` for any binary operator.
ExprId applyOperator(BodyChecker& checker, Tok op, ExprId left, Argument right, SourceRange range);

/// Checks `left op right` where the operator is built in for the left side.
ExprId applyToScalars(BodyChecker& checker, Tok op, ExprId left, ExprId right, SourceRange range);

/// Checks `place op= right` where the operator is not built in.
ExprId callAssignOperator(BodyChecker& checker, Tok op, ExprId place, Argument right, SourceRange range);

ExprId checkCast(BodyChecker& checker, NodeId node);

} // namespace jade

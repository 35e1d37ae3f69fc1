// Literals of all kinds. These are scalars, plain text, tuples, lists, records and structs.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// `isNegated` says that a `-` stands before a number. The `range` then includes it.
ExprId checkLiteral(BodyChecker& checker, NodeId node, bool isNegated, SourceRange range);

ExprId checkTuple(BodyChecker& checker, NodeId node, TypeId expected);

ExprId checkList(BodyChecker& checker, NodeId node, TypeId expected);

ExprId checkRecord(BodyChecker& checker, NodeId node, TypeId expected);

/// A struct literal is checked as a call whose parameters are the fields.
ExprId checkStructLiteral(BodyChecker& checker, NodeId node, TypeId expected);

/// Whether `Create(Factory)` allows the current code to build a value of this type. Reports an error if not.
bool mayConstruct(BodyChecker& checker, DeclId type, SourceRange range);

} // namespace jade

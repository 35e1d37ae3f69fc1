// A `def` inside a block. It is a closure in a `val`, with a written signature.
//
// Functions that follow each other without another statement between them form a *group*, and can use each other. They
// do not capture each other, which would be a cycle. Instead all have the same captures, so that each can run the code
// of a *neighbour* on its own captures.
#pragma once

#include "frontend/check/body_checker.h"
#include "frontend/syntax/views.h"

namespace jade {

/// Checks one group and declares its names. Returns the statements that bind them.
ExprList checkLocalFunctions(BodyChecker& checker, ArrayRef<NodeId> nodes);

/// Checks a call, which may label its arguments. Absent unless the callee is the name of a local function.
ExprId checkCallOfLocalFunction(BodyChecker& checker, const ast::Call& syntax);

/// Reads the variable of a local function. It can also be given where a `Send` function is expected.
ExprId localFunctionAsValue(BodyChecker& checker, VariableId variable, SourceRange range, TypeId expected);

/// Reports a name that means nothing here, but is that of a local function further down. Returns whether it is one.
bool reportFunctionBeforeDef(BodyChecker& checker, NodeId name);

} // namespace jade

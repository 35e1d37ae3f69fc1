// Loops, with their `break` and `continue`. A `for` over a list or over a range of integers has a node of its own. Any
// other `for` becomes a `while` over an iterator.
#pragma once

#include "frontend/check/body_checker.h"
#include "frontend/syntax/views.h"

namespace jade {

struct Loop;

ExprId checkLoopBody(BodyChecker& checker, NodeId node, Loop& loop);

/// Builds `{ steps; while val Some(pattern) = next { ... } }` for a `for`. `next` calls the iterator.
ExprId checkRoundsOfIterator(BodyChecker& checker, const ast::For& syntax, ExprList steps, ExprId next);

ExprId checkWhile(BodyChecker& checker, NodeId node);

ExprId checkFor(BodyChecker& checker, NodeId node);

/// Checks a `break` or a `continue`.
ExprId checkLoopJump(BodyChecker& checker, NodeId node);

} // namespace jade

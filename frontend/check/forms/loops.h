// Loops, with their `break` and `continue`. A `for` over a list or over a range of integers has a node of its own. Any
// other `for` becomes a `while` over an iterator.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

ExprId checkWhile(BodyChecker& checker, NodeId node);

ExprId checkFor(BodyChecker& checker, NodeId node);

/// Checks a `break` or a `continue`.
ExprId checkLoopJump(BodyChecker& checker, NodeId node);

} // namespace jade

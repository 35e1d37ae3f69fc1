// Leaving a function with a value. That is what `return` and `?` do.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

ExprId checkReturn(BodyChecker& checker, NodeId node);

/// `value?` becomes `match { value } { Ok(x) => x, Err(e) => return Err(e) }`, and likewise for an `Option`.
ExprId checkPropagate(BodyChecker& checker, NodeId node);

} // namespace jade

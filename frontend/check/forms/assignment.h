// Assignments. These are `place = value`, `place += value` and its kin, and `(a, b) = value`.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

ExprId checkAssignment(BodyChecker& checker, NodeId node);

} // namespace jade

// `defer { ... }`. The block is checked as a part of the function around it, so it has that function's variables and
// services. It runs as cleanup code, like the `exit` of a `with`, so no throw or jump may leave it.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

ExprId checkDefer(BodyChecker& checker, NodeId node);

} // namespace jade

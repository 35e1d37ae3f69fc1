// String interpolation. `"a ${x} ${y:>6}"` becomes:
//
//     var out = ""
//     reserveBytes(&out, a guess)
//     "a ".showInto(&out); x.showInto(&out); " ".showInto(&out)
//     appendInteger(y, Spec { ... }, &out)
//     out
//
// The functions for format specs are in stdlib/jdl/internal/formatting.jdl.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

ExprId checkInterpolation(BodyChecker& checker, NodeId node);

} // namespace jade

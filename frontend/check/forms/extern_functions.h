// An `extern def`. Its signature must be one that C can have, and a call of the C function stands in for its body.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// Checks the signature of the current declaration, and builds its code.
ExprId checkExternCall(BodyChecker& checker, const Lambda& function);

} // namespace jade

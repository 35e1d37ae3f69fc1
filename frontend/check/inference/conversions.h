// The implicit conversions, and the error for a type that does not fit. There are three conversions: from `Never` to
// any type, from a function to one with a wider row, and from a value to a `dyn`.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// Does the work of `BodyChecker::coerce`.
ExprId convertImplicitly(BodyChecker& checker, ExprId value, TypeId expected);

/// Reports that the code at `range` has the wrong type, with the fix that most likely applies.
Diagnostic& reportMismatch(BodyChecker& checker, SourceRange range, TypeId expected, TypeId found);

} // namespace jade

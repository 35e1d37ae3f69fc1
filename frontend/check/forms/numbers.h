// The value of a number literal. It is read only at the end of a body's check, when the literal's type is known.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// Reads the value of a `NumberExpr` from its digits, if it has any. Reports a value that its type cannot hold.
void finishNumber(BodyChecker& checker, Expr& literal);

} // namespace jade

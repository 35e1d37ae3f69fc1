// `for pattern in &place`. It changes the items of a list or the values of a map where they lie, or it advances an
// iterator that the program goes on to use.
#pragma once

#include "frontend/check/body_checker.h"
#include "frontend/syntax/views.h"

namespace jade {

/// The variables of the pattern go into the current scope.
ExprId checkForInPlace(BodyChecker& checker, const ast::For& syntax);

} // namespace jade

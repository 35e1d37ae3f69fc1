// Which places may be changed. Assignments and `inout` arguments both ask that here.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// Checks that a place may be changed, and returns the expression through which that happens. An error points to
/// `whole`.
ExprId makeMutable(BodyChecker& checker, ExprId place, SourceRange whole);

/// Whether two places may overlap. Two names of one shared object are not found here, but at run time.
bool placesMayOverlap(BodyChecker& checker, ExprId a, ExprId b);

/// Adds steps that compute the indices of a place, and makes the place use their results.
void evaluateIndices(BodyChecker& checker, ExprId place, ExprList& steps);

} // namespace jade

// The expressions that make an array: `[item; count]`, and a list literal where an array is expected.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// Checks `[item; count]`.
ExprId checkRepeated(BodyChecker& checker, NodeId node, TypeId expected);

/// Gives checked items the type of an array, where the code around them wants the array type `expected`.
ExprId buildArray(BodyChecker& checker, ListExpr items, TypeId expected, SourceRange range);

/// Whether a literal or a pattern with this many items fits an array type. Reports an error if not. With `hasRest`,
/// the array may have more.
bool fitsArray(BodyChecker& checker, TypeId array, size_t count, bool hasRest, SourceRange range);

} // namespace jade

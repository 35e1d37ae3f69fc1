// Indexing, as in `base[keys]`. A list or an array is indexed directly. Any other type is indexed through its member
// `subscript`, `subscriptPlace` or `subscriptSet`. A label in the brackets is appended to that name.
#pragma once

#include "frontend/check/body_checker.h"
#include "frontend/check/forms/arguments.h"

namespace jade {

/// Checks `base[...]`, where the brackets hold either keys or type arguments.
ExprId checkBracket(BodyChecker& checker, NodeId node, TypeId expected);

/// Indexes a value. `accessor` is the name of the member to call, without the label.
ExprId buildSubscript(BodyChecker& checker, ExprId base, StringRef accessor, StringRef label, Arguments keys,
                      SourceRange range);

/// The call behind an expression that was written as `base[keys]`. Null for any other expression.
const CallExpr* indexingCall(const Expr& expr);

/// The keys of such a call, to be passed to another accessor.
Arguments keysOfSubscript(const CallExpr& accessor);

} // namespace jade

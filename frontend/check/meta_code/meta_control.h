// The forms `meta expression`, `meta if` and `meta for`. Each piece of meta code is checked as a *thunk*, which is a
// declaration of its own, so that it can run while the code around it is still being checked.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

struct MetaCodeState {
    /// The body runs only while compiling, so the names of types in it stand for their descriptors.
    bool isMetaFunction = false;
    /// The body has had a `meta if` or a `meta for`.
    bool hasMetaControl = false;
    /// How many rounds all of its `meta for`s have had so far.
    size_t rounds = 0;
    /// The names that stand for a compile-time value, with the expression for that value. In a thunk, an `ErrorExpr`
    /// marks a variable of the outer code that has a value only at run time.
    DenseMap<VariableId, Expr> values;
};

/// Checks `meta expression`, `meta if` or `meta for`.
ExprId checkMeta(BodyChecker& checker, NodeId node, TypeId expected);

/// Evaluates an expression at once, since the checker needs its value. Absent after an error.
ValueId evaluateNow(BodyChecker& checker, NodeId node, ThunkPurpose purpose);

ExprId buildKnownValue(BodyChecker& checker, ValueId value, SourceRange range);

/// Whether an expression is a value that is known already, or that a thunk computes.
bool isCompileTimeValue(BodyChecker& checker, ExprId id);

/// The expression for one of the names in `MetaCodeState::values`.
ExprId useCompileTimeName(BodyChecker& checker, VariableId variable, SourceRange range);

/// Leaves out code that depends on the type arguments. That makes the body a template, which is checked again for each
/// specialisation.
ExprId postponeToSpecialisation(BodyChecker& checker, NodeId node);

/// Counts the names in code that may stay unchecked as used, and guesses what they mean for an editor.
void skipCode(BodyChecker& checker, NodeId node);

} // namespace jade

// The arguments of a call. Each is matched to a parameter by its position or label, and is checked against that
// parameter.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// An argument: either its syntax, or code that is already checked.
struct Argument {
    NodeId node;
    ExprId checked;
    /// The checker has added it, as it does with a method's receiver. It needs no `&` to be passed `inout`.
    bool isImplicit = false;
};
using Arguments = SmallVector<Argument, 4>;

Arguments writtenArguments(ArrayRef<NodeId> nodes);

/// Gives up on a call whose error has been reported, but looks for further mistakes in its arguments.
ExprId abandonCall(BodyChecker& checker, ArrayRef<Argument> arguments, SourceRange range);

/// Matches the arguments to the parameters, checks them, and adds the defaults. The result is empty if they do not
/// match. For a call of a function value, `callee` has no declaration.
BoundArguments checkArguments(BodyChecker& checker, const Instance& callee, ArrayRef<TypeId> parameters,
                              Arguments arguments, SourceRange range);

/// Checks one argument. For an `inout` parameter, it must be a place that may be changed, with a `&` before it.
ExprId checkArgument(BodyChecker& checker, Argument argument, TypeId parameter);

/// Reports `inout` arguments that may overlap. Returns all `inout` arguments.
ExprList checkInoutArguments(BodyChecker& checker, ArrayRef<BoundArgument> arguments, ArrayRef<TypeId> parameters);

} // namespace jade

// Calls of functions, methods and function values. A struct literal or a variant is checked as a call too, whose
// parameters are the fields. Other forms use `buildCall` and `callProtocol` for the calls that they stand for.
#pragma once

#include "frontend/check/body_checker.h"
#include "frontend/check/forms/arguments.h"

namespace jade {

/// Checks a call as the source has it, whatever its callee is.
ExprId checkCall(BodyChecker& checker, NodeId node, TypeId expected);

/// Calls the method `name` of a protocol, as operators and `for` do.
ExprId callProtocol(BodyChecker& checker, DeclId protocol, StringRef name, ExprId receiver, Arguments rest,
                    SourceRange range);

/// Checks a call of a function, or the construction of a struct, newtype or variant.
ExprId buildCall(BodyChecker& checker, const Instance& callee, Arguments arguments, SourceRange range,
                 TypeId expected = {});

/// Checks a call of a value, which must have a function type.
ExprId callValue(BodyChecker& checker, ExprId function, Arguments arguments, SourceRange range);

} // namespace jade

// The forms that need or serve entries of a row. These are `throw`, `try` and `with`. `inference/row_supplies.h`
// matches each need to its supply.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

ExprId checkThrow(BodyChecker& checker, NodeId node);

ExprId checkTry(BodyChecker& checker, NodeId node, TypeId expected);

ExprId checkWith(BodyChecker& checker, NodeId node, TypeId expected);

/// Binds a handler to a service for the code that `checkCode` checks. The services that the handler itself uses are
/// taken from around the `with`.
ExprId bindHandler(BodyChecker& checker, TypeId service, ExprId handler, SourceRange range,
                   llvm::function_ref<ExprId()> checkCode);

/// The services that a handler's methods use. Reports a value that is no handler of the service.
TypeList servicesUsedBy(BodyChecker& checker, ExprId handler, TypeId service);

} // namespace jade

// Lambdas as the source has them, and those that the checker writes to pass a call on.
#pragma once

#include "frontend/check/body_checker.h"
#include "frontend/check/forms/arguments.h"
#include "frontend/syntax/views.h"

namespace jade {

/// Adds a function of this type to the body. `code` runs inside it, to declare its parameters and to check its code.
LambdaId defineFunction(BodyChecker& checker, TypeId type, SourceRange range, llvm::function_ref<ExprId(Lambda&)> code);

/// The same for a function that is in the body already, and has no code yet.
void defineAddedFunction(BodyChecker& checker, LambdaId id, llvm::function_ref<ExprId(Lambda&)> code);

/// The expression that makes a closure of a function from `defineFunction`.
ExprId closureOf(BodyChecker& checker, LambdaId lambda);

/// Reports a lambda that has not as many parameters as the function type `expected`.
void reportLambdaArity(BodyChecker& checker, const ast::Lambda& syntax, TypeId expected);

/// Declares a variable for each of the Parameter `nodes`. `parameters` are their types, with any `inout` or `own`.
void declareLambdaParameters(BodyChecker& checker, Lambda& function, ArrayRef<NodeId> nodes,
                             ArrayRef<TypeId> parameters);

/// Checks the code of a lambda whose parameters are declared. Those that are written as patterns have no name, and
/// are taken apart here.
ExprId checkLambdaCode(BodyChecker& checker, const ast::Lambda& syntax, ArrayRef<VariableId> parameters, TypeId result);

/// A lambda takes the expected function type if there is one. Otherwise its result and its row are inferred.
ExprId checkLambda(BodyChecker& checker, NodeId node, TypeId expected);

/// A closure of this type that only hands its parameters to the call that `call` builds.
ExprId forwardingLambda(BodyChecker& checker, TypeId type, SourceRange range,
                        llvm::function_ref<ExprId(Arguments)> call);

} // namespace jade

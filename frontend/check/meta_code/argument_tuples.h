// A function's arguments as one tuple, so that generic code can handle any number of parameters:
//
//     function.[parameters](first, rest)     is    function(first, rest.0, rest.1)
//     F.[parameters](code)                   is    (first, a, b) => code(first, &(a, b))
//
// `parameters` is the list of the types of the function's last parameters, which are those in the tuple. An `inout`
// parameter is lent to the tuple and taken back from it. An `own` parameter that is not Copyable is in an `Option`,
// from which the call takes it. The refinements of a function get its arguments in the same form: see wrappers.h.
#pragma once

#include "frontend/check/body_checker.h"
#include "frontend/check/forms/arguments.h"
#include "frontend/syntax/views.h"

namespace jade {

/// Whether the call of a `base.[descriptor]` has `count` arguments. If not, it is reported, with `meaning` as a note.
bool hasArgumentCount(BodyChecker& checker, const ast::Call& syntax, size_t count, StringRef meaning);

/// Checks `function.[parameters](...)`, where `function` is checked already.
ExprId checkCallWithTuple(BodyChecker& checker, ExprId function, const ast::Call& syntax);

/// Checks `F.[parameters](code)`, where `type` is the function type `F`.
ExprId checkFunctionOverTuple(BodyChecker& checker, TypeId type, const ast::Call& syntax);

/// Puts parameters of the current function into a tuple, for the code that `code` builds around that tuple's variable.
/// That code has the type `result`.
ExprId lendAsTuple(BodyChecker& checker, ArrayRef<VariableId> parameters, TypeId result, SourceRange range,
                   llvm::function_ref<ExprId(VariableId)> code);

/// One item of a tuple of arguments, to be passed on. With `isTaken`, the item is an `Option` that gives up its value.
Argument argumentInTuple(BodyChecker& checker, VariableId tuple, size_t position, bool isTaken, SourceRange range);

} // namespace jade

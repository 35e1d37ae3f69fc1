// Where the check of a body starts. The code of a function, a constant, a default or a thunk is checked form by form,
// and then the passes of `finish_body.h` run over the tree.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// Checks the code of any declaration but a thunk.
void checkDeclarationBody(BodyChecker& checker);

/// Checks a thunk. `outer` is checking the code that the thunk stands in, and is null if there is none.
void checkThunkBody(BodyChecker& checker, ThunkPurpose purpose, BodyChecker* outer);

/// The frame of every check. `type` gives the body's function type, and `code` declares its parameters and checks its
/// code.
void checkBody(BodyChecker& checker, llvm::function_ref<TypeId()> type, llvm::function_ref<ExprId(Lambda&)> code);

/// Checks the code that the declaration itself has, without the wrappers that its refinements may add.
ExprId checkDefinition(BodyChecker& checker, TypeId result);

} // namespace jade

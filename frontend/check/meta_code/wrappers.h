// A function whose refinements run code around it. Each `MetaConsumer` in its meta record wraps the written code:
//
//     callThrough(first, (inout arguments) => callThrough(second, ..., &arguments), &arguments)
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// Builds the code of a function with these consumers, the outermost first.
ExprId checkWrapper(BodyChecker& checker, ArrayRef<ValueId> consumers, const Lambda& function);

} // namespace jade

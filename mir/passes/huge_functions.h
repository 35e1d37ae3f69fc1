#pragma once

#include "mir/mir.h"

namespace jade::mir {

/// LLVM's optimiser and register allocator take more than linear time on one function. This marks those as cold on
/// which they would take minutes. It comes last, so that what such a function calls is still optimised.
void leaveHugeFunctionsCold(Program& program);

} // namespace jade::mir

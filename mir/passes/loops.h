#pragma once

#include "mir/mir.h"

namespace jade::mir {

/// Its header comes first.
using Loop = SmallVector<BlockId>;

/// The loops that have no other within them, and are small.
std::vector<Loop> innerLoops(const Function& function);

bool anyInstruction(const Function& function, const Loop& loop, llvm::function_ref<bool(const Instruction&)> matches);

} // namespace jade::mir

#pragma once

#include "mir/mir.h"

namespace jade::mir {

/// Checks that the program is well formed, and that each owned value is moved or dropped exactly once on every path.
/// Describes the first fault that it finds.
std::optional<std::string> verify(Program& program);

/// Proves that nothing is borrowed from a shared object or a captured `var` while code could change it. It is for a
/// program that has just been lowered: the passes go on to borrow across calls that they know to be harmless.
std::optional<std::string> verifyBorrows(Program& program);

} // namespace jade::mir

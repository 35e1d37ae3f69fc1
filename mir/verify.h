#pragma once

#include "mir/mir.h"

namespace jade::mir {

/// Checks that the program is well formed, and that each owned value is moved or dropped exactly once on every path.
/// Describes the first fault that it finds.
std::optional<std::string> verify(Program& program);

} // namespace jade::mir

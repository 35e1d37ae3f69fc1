#pragma once

#include "mir/mir.h"

namespace jade::mir {

/// Specialises and lowers all that `main` and the constants of a checked program reach. Null if that reported errors.
std::unique_ptr<Program> lower(CompilerDB& db, bool isRelease);

} // namespace jade::mir

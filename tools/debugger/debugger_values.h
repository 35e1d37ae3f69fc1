#pragma once

#include "frontend/db/compiler_db.h"
#include "mir/mir.h"

namespace jade::driver {

/// The text that the debugger shows for a value of a stopped program, or for the part of it that `path` picks.
std::string describeValue(CompilerDB& db, mir::Program& program, TypeId type, const char* value, StringRef path);

} // namespace jade::driver

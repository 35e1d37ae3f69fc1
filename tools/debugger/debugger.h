#pragma once

#include "frontend/db/compiler_db.h"
#include "mir/mir.h"

#include <span>

namespace jade::driver {

/// Runs a program on the interpreter, under commands from standard input. Gives the program's exit status.
int debug(CompilerDB& db, mir::Program& program, std::span<char* const> arguments);

} // namespace jade::driver

#pragma once

#include "tools/jadec/options.h"

namespace jade::driver {

/// Gives the exit status: jadec's own, or that of the program that it ran.
/// `beforeRunning` is called once compiling is over and only the program's code is left to run.
int execute(const Options& options, llvm::function_ref<void()> beforeRunning);

} // namespace jade::driver

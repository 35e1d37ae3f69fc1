// Carries out one command of jadec.
#pragma once

#include "tools/jadec/options.h"
#include "tools/watch/hooks.h"

namespace jade::driver {

/// Gives the exit status: jadec's own, or that of the program that it ran.
int execute(const Options& options, const Hooks& hooks);

} // namespace jade::driver

// `jadec repl`.
#pragma once

#include "tools/console/console.h"
#include "tools/driver/settings.h"

namespace jade::driver::repl {

/// The REPL reads SIGINT from a descriptor, so every thread has to block it. Call this before there is a second.
void blockInterrupts();

/// Reads and runs inputs until they end, and gives the exit status.
int run(const BuildSettings& settings, const OutputStyle& style);

} // namespace jade::driver::repl

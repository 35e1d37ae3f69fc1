#pragma once

#include "tools/watch/hooks.h"

namespace jade::driver {

/// `--watch`: calls `execute` in a new process whenever a file has changed that the last one has read. The old program
/// runs until the new one is compiled. It forks, so there must be no other thread yet. Gives the exit status.
int watch(const WatchOptions& options, llvm::function_ref<int(const Hooks&)> execute);

} // namespace jade::driver

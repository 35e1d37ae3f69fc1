#pragma once

#include "tools/jadec/options.h"

namespace jade::driver {

struct Hooks {
    /// Called for each file of the program and of its dependencies, whether that exists or not. It may be empty.
    std::function<void(const std::string& path)> beforeReading;
    /// Called once compiling is over and only the program's code is left to run.
    std::function<void()> beforeRunning = [] {};
};

/// Gives the exit status: jadec's own, or that of the program that it ran.
int execute(const Options& options, const Hooks& hooks);

} // namespace jade::driver

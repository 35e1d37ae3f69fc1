// What `--watch` and the command that it runs know of each other.
#pragma once

#include "tools/console/console.h"

#include <functional>
#include <string>

namespace jade::driver {

struct WatchOptions : OutputStyle {
    /// The entry file, or a folder with a `main.jdl`.
    std::string path;
    bool runsTests = false;
};

struct Hooks {
    /// Called for each file of the program and of its dependencies, whether that exists or not. It may be empty.
    std::function<void(const std::string& path)> beforeReading;
    /// Called once compiling is over and only the program's code is left to run.
    std::function<void()> beforeRunning = [] {};
};

} // namespace jade::driver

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

    /// Each test is a process of its own, so the tests are ended as a group. A program stays in the terminal's process
    /// group, so that it can read from the terminal.
    bool hasOwnGroup() const { return runsTests; }
};

struct Hooks {
    /// Called first, on the thread that compiles. It returns once there is something to build.
    std::function<void()> beforeBuilding = [] {};
    /// Called before a diagnostic or a failure is printed.
    std::function<void()> beforeReporting = [] {};
    /// Called for each file of the program and of its dependencies, whether that exists or not. It may be empty.
    std::function<void(const std::string& path)> beforeReading;
    /// Called once compiling is over and only the program's code is left to run.
    std::function<void()> beforeRunning = [] {};
};

} // namespace jade::driver

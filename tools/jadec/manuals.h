#pragma once

#include "frontend/base/id.h"

#include <string>

namespace jade::driver {

/// For the command that is named, or for all if there is no such command.
std::string usage(StringRef topic);
/// jadec(1), in roff.
std::string manualPage();
/// The script for bash, zsh or fish.
std::string completionsFor(StringRef shell);

} // namespace jade::driver

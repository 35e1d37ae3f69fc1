#pragma once

#include "tools/packages/manifest.h"

// The commands that change jade.toml and jade.lock in the current folder. One that fails changes neither.

namespace jade::driver::packages {

Result<void> add(Requirement added, Policy policy);
/// With no names, all.
Result<void> update(ArrayRef<std::string> names);

} // namespace jade::driver::packages

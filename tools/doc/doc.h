#pragma once

#include "tools/jadec/options.h"

namespace jade::driver::doc {

/// Writes the pages for a program and the standard library, or for that alone. Gives the exit status.
int generate(const Options& options);

} // namespace jade::driver::doc

#pragma once

#include "tools/jadec/options.h"

namespace jade::driver {

/// `jadec fmt`. A file that cannot be formatted stays as it is, and does not hold up the others.
ExitStatus formatFiles(const Options& options);

} // namespace jade::driver

#pragma once

#include "tools/jadec/options.h"

namespace jade::driver {

/// `jadec new`. It fills a folder that is new or empty from one in lib/jade/templates.
ExitStatus newProject(const Options& options);

} // namespace jade::driver

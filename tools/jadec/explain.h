#pragma once

#include "frontend/diagnostics/diagnostics.h"
#include "tools/jadec/options.h"

namespace jade::driver {

struct Explanation {
    StringRef code;
    StringRef title;
    /// Markdown with two blocks of code: one that gets the diagnostic, and its fix.
    StringRef text;
};

/// Those of all codes, from the files in tools/jadec/explanations.
std::vector<Explanation> explanations();

/// Prints what the code in the options' `path` means, or without one lists all codes. Gives the exit status.
int explain(const Options& options);

} // namespace jade::driver

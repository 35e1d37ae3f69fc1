#pragma once

#include "frontend/diagnostics/diagnostics.h"

namespace jade {

/// `file:line:column: error[E0123]: message`, the marked source lines, then notes and fixes.
std::string renderText(const Diagnostic& diagnostic, const Sources& sources, bool useColor);

/// One JSON object on one line.
std::string renderJson(const Diagnostic& diagnostic, const Sources& sources);

} // namespace jade

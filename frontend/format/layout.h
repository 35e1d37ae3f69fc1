#pragma once

#include "frontend/syntax/lone_file.h"

namespace jade {

/// Prints the tokens and comments of a file without syntax errors. Its author's line breaks stay, since they can
/// carry meaning; only those next to a bracket are moved.
std::string layOut(LoneFile& file);

/// Without space at the ends of its lines.
std::string tidyComment(StringRef comment);

} // namespace jade

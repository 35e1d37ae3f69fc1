#pragma once

#include "frontend/syntax/lone_file.h"

#include <expected>

namespace jade {

/// The text of a file in the one style. It must have no syntax error.
///
/// The result is parsed again, and has the same tree and the same comments. An error says that it has not, which is a
/// fault of the formatter.
std::expected<std::string, std::string> formatted(LoneFile& file);

} // namespace jade

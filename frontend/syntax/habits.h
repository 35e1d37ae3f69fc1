#pragma once

#include "frontend/syntax/token.h"

#include <optional>

namespace jade {

/// If the parser failed at this token because of a habit from another language, what to write instead.
std::optional<StringRef> adviceAt(ArrayRef<Token> tokens, size_t position);

/// The same for a name that means nothing here.
std::optional<StringRef> adviceForName(StringRef name);

} // namespace jade

#pragma once

#include "frontend/base/id.h"

#include <string>

namespace jade {

constexpr StringRef ByteOrderMark = "\xEF\xBB\xBF";

bool isUtf8(StringRef text);
/// With U+FFFD in place of whatever is not UTF-8.
std::string validText(StringRef text);
/// Of a text that is UTF-8 and not empty.
uint32_t firstCharacter(StringRef text);

std::string replaced(StringRef text, StringRef old, StringRef replacement);

} // namespace jade

#pragma once

#include "frontend/base/id.h"

namespace jade::fuzz {

/// The text to change when libFuzzer has scheduled this one. It is that one, unless the fuzzer defines this function.
StringRef chooseSubject(StringRef scheduled, unsigned seed);

} // namespace jade::fuzz

#pragma once

#include "frontend/base/source.h"

namespace jade {

/// The `///` lines right above the declaration that begins at this offset, without their slashes.
std::string docComment(const Sources& sources, uint32_t offset);

} // namespace jade

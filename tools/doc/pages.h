#pragma once

#include "tools/doc/catalog.h"

namespace jade::driver::doc {

/// All files of the site, by name. They refer to nothing but each other.
std::map<std::string, std::string> renderSite(const Catalog& catalog, StringRef title);

} // namespace jade::driver::doc

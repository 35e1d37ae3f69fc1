// The entries of a dependency's `allow` list, as text. What they allow is decided by the library, in
// stdlib/jdl/internal/contexts/grants.jdl.
#pragma once

#include "frontend/db/compiler_db.h"
#include "tools/packages/manifest.h"

namespace jade::driver::packages {

/// Splits an entry such as `read data` or `csv: listen localhost:80`. The error says how to write it.
Result<AllowList::Entry> parseAllowEntry(StringRef text);

/// The list of a requirement from a manifest that `parseManifest` has accepted.
AllowList allowListOf(const Requirement& requirement);

} // namespace jade::driver::packages

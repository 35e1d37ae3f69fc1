#pragma once

#include "tools/doc/catalog.h"
#include "tools/doc/markdown.h"

namespace jade::driver::doc {

/// Its doc comment. A function of a `provide P for T` that has none gets that of `P`'s.
Prose proseOf(const Catalog& catalog, DeclId decl);

/// Its declaration without any code, as HTML in which types are links.
std::string signatureOf(const Catalog& catalog, DeclId decl);

} // namespace jade::driver::doc

#pragma once

#include "frontend/diagnostics/diagnostics.h"
#include "frontend/syntax/tree.h"

// Changes to the source that depend on how it is laid out.

namespace jade {

/// Adds an item before the `}` with which `braces` ends. Unless that has a line of its own, a separator is needed.
Edit appendItem(const Sources& sources, SourceRange braces, StringRef item, char separator);

/// Adds an entry to the row of a Function, and a row if it has none.
Edit addRowEntry(const SyntaxTree& tree, NodeId function, StringRef entry);

Edit addImport(const Sources& sources, const SyntaxTree& tree, const ParsedFile& file, StringRef import);

/// Removes the imported name that ends at `end`, or the whole import if it has no other.
Edit removeImport(const Sources& sources, const SyntaxTree& tree, const ParsedFile& file, uint32_t end);

} // namespace jade

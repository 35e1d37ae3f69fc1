#pragma once

#include "frontend/syntax/tree.h"

namespace jade {

/// A declaration as it is written, on one line, without `pub`, its body, its members and its refinements.
std::string signatureOf(const Sources& sources, const SyntaxTree& tree, NodeId declaration);

} // namespace jade

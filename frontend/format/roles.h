#pragma once

#include "frontend/syntax/tree.h"

namespace jade {

/// What the tree says about a token, as far as it matters to the layout. Tokens are named by their indices.
struct Role {
    static constexpr uint32_t None = UINT32_MAX;

    /// The innermost node that holds it.
    NodeKind owner = NodeKind::Error;
    /// The innermost bracket around it. For a closing bracket, its opener.
    uint32_t opener = None;
    /// For an opening bracket.
    uint32_t closer = None;
    /// If it starts a line, it is indented from the line of this token. None for a declaration at the top.
    uint32_t anchor = None;
    /// Its brackets hold a list, of which it starts an item.
    bool startsItem = false;
    bool isInInterpolation = false;

    // For an opening bracket:
    /// No space comes before it, as in `f(` and `List[`.
    bool isAttached = false;
    /// No space comes inside it, although it is a brace.
    bool isTight = false;
    /// It ends a header, as the `{` of an `if` does.
    bool endsHeader = false;
    /// Its last item takes a comma where the closer has a line of its own.
    bool takesLastComma = false;
    /// A comma after its only item is what tells it from a block.
    bool needsComma = false;
};

/// One for each token of a file without syntax errors.
std::vector<Role> rolesOf(ArrayRef<Token> tokens, const SyntaxTree& tree, ArrayRef<NodeId> items);

} // namespace jade

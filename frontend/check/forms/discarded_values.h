// Statements whose value nobody uses. A call may be made for its effects alone, but an unused name, literal or result
// of an operator is a mistake. Most often, a line that was meant to continue the one before is a statement of its own:
//
//     price
//         - discount
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// The statements before and after one statement in its block. Either may be absent.
struct Neighbours {
    NodeId previous, next;

    static Neighbours at(ArrayRef<NodeId> statements, size_t position) {
        return {position > 0 ? statements[position - 1] : NodeId(),
                position + 1 < statements.size() ? statements[position + 1] : NodeId()};
    }
};

/// Checks code whose value is not used.
ExprId checkDiscarded(BodyChecker& checker, NodeId node, Neighbours around = {});

/// Reports a `-` that starts the last line of a block by mistake. That line gives the block its value, so no value is
/// unused in
///
///     total = price
///         - discount
///
/// The mistake differs from a negative result by its layout, or because the line before is a `return` or `throw`.
void refuseStrandedMinus(BodyChecker& checker, NodeId previous, NodeId node);

} // namespace jade

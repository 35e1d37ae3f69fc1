// Refinements, and the meta records that they give. A refinement such as `:> Range(1, 9)` is a thunk that calls a
// typefn, with the descriptor of the refined declaration as its first argument.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// Both are absent unless the body is the thunk of a refinement.
struct RefinementState {
    /// The declaration that is refined.
    DeclId subject;
    /// The typefn that the refinement calls, once that is known.
    DeclId typefn;
};

/// `<{ key: value }>` becomes `recordOf([label("key", value)])`.
ExprId checkMetaRecord(BodyChecker& checker, NodeId node);

/// Checks the code of a refinement's thunk.
ExprId checkRefinement(BodyChecker& checker, NodeId node);

/// Whether a typefn takes a descriptor of this type as its first argument.
bool fitsSubject(BodyChecker& checker, DeclId typefn, TypeId descriptor);

/// Where a typefn's parameter has a type such as `(value: i64) -> bool`, the argument may be the bare expression `value
/// > 0`. Makes a lambda of such an argument. Absent for any other argument.
ExprId checkBareFunction(BodyChecker& checker, NodeId node, DeclId parameter, TypeId type);

} // namespace jade

// Finds the calls of `enter` and `scope` whose context is known while compiling, so that the library can check their
// rows then (rule X-2). The context is known if it is a part that a slot names, or if the same function has activated
// it from a constant. Any other call is checked when it runs.
#pragma once

#include "frontend/check/body.h"

namespace jade {

/// A call in a slot that runs work in one of the blueprint's parts.
struct EnteredPart {
    /// The name of the part's field.
    StringRef part;
    /// The row of the work.
    TypeId row;
    SourceRange range;
};

/// The calls in the code that the slot has by default.
std::vector<EnteredPart> partsEnteredBy(CompilerDB& db, DeclId slot);

/// Has the library check each call in the body that enters the result of one of `constantCalls`. Those are the calls
/// whose first argument is constant, each with the thunk that computes it.
void checkEntriesOfActivations(CompilerDB& db, const Body& body, ArrayRef<std::pair<ExprId, DeclId>> constantCalls);

} // namespace jade

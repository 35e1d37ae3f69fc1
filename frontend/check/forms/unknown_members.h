// The errors for a member that is unknown, not imported or ambiguous. Each comes with the fixes that may apply.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// Reports that a name could mean any of the members `found`.
void reportAmbiguousMember(BodyChecker& checker, TypeId type, ArrayRef<Solver::Member> found, SourceRange range);

/// Reports a member that the type would have if the module imported another. Returns false, and reports nothing, if no
/// import would help.
bool reportUnimportedMember(BodyChecker& checker, TypeId type, StringRef name, StringRef noun, SourceRange range);

/// Reports that a type has no member `name`. The `noun` says what was looked for, such as "field" or "method".
void reportUnknownMember(BodyChecker& checker, TypeId type, NodeId name, StringRef noun);

} // namespace jade

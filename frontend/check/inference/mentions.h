// What an editor asks of the checker. That is what each name means, and what could be written at the cursor.
// The answers go into `CompilerDB::mentions`.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// The record that the name at `range` means this variable.
Mention mentionOf(BodyChecker& checker, VariableId variable, SourceRange range);

/// Records what the names most likely mean in code that is not checked.
void guessMentions(BodyChecker& checker, NodeId node);

/// If `name` is at the cursor, offers the variables in scope and the variants of the expected type.
void offerNames(BodyChecker& checker, NodeId name, TypeId expected);

/// Offers the fields of a type, and its members with these names, in place of the member at the cursor.
void offerMembers(BodyChecker& checker, TypeId type, ArrayRef<StringRef> names);

/// Offers the typefns that can refine the current subject, in place of the refinement at the cursor.
void offerRefinements(BodyChecker& checker);

} // namespace jade

// Profiles, as in `blueprint & { path.to.field = value }`. A profile makes a copy of a blueprint with some fields
// changed.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// Checks `base & profile`. It becomes `{ var changed = base; changed.path = value...; changed }`.
ExprId checkProfile(BodyChecker& checker, ExprId base, NodeId profile, SourceRange range);

/// Adds the steps for `target.path = value`, and those that mark the path as explicitly set.
void applySetting(BodyChecker& checker, VariableId target, ArrayRef<NodeId> path, NodeId value, ExprList& steps);

/// Whether a profile's path may have this field, and reports an error if not. The last field must be `var`. The way to
/// it may also lead through components and sub-blueprints.
bool mayBeSet(BodyChecker& checker, DeclId field, bool isLast, NodeId name);

} // namespace jade

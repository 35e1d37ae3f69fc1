// Slots, and the members of a running blueprint. A *slot* is a field that holds code. That code takes the running
// instance as a hidden first parameter, and reads the sibling fields that it names from there.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// Checks the function or the lambda that is given to a slot of the blueprint type `owner`. `type` is the slot's type.
ExprId checkSlotValue(BodyChecker& checker, DeclId field, TypeId owner, TypeId type, NodeId node);

/// Reads a blueprint's field through its running instance. A sub-blueprint gives its handle, and a slot a function to
/// call. Absent unless the value is a running instance that has such a field.
ExprId checkRunningMember(BodyChecker& checker, ExprId instance, StringRef name, SourceRange range);

} // namespace jade

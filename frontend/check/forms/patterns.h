// Patterns. Checking one declares its variables in the current scope. `coverage.cpp` later checks that no case is
// missed.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// The pattern that binds a variable which is already declared.
PatternId bindingPattern(BodyChecker& checker, VariableId variable);

/// Checks a pattern for a value of this type. Its variables get this `kind`.
PatternId checkPattern(BodyChecker& checker, NodeId node, TypeId type, VariableKind kind);

/// Declares the names in a pattern whose error has been reported, so that their uses are not reported too.
void declareNamesOfBrokenPattern(BodyChecker& checker, NodeId node);

} // namespace jade

// Blueprint literals, and the defaults of their fields. A field that a literal leaves out gets its default and then
// each override, and those may name other fields, the *siblings*.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// Checks the code of a blueprint field's default or of an override, as a function of the siblings that it names.
void checkBlueprintPart(BodyChecker& checker);

/// The literal becomes `{ val a = given; val b = defaultOfB(a); Blueprint(a, b, ["a"]) }`. The last field lists what
/// was set explicitly.
ExprId checkBlueprintLiteral(BodyChecker& checker, TypeId type, ArrayRef<NodeId> fields, SourceRange range);

/// The code for the default of a field of the blueprint type `owner`, with all overrides applied. `sibling` gives the
/// value of another field.
ExprId buildDefaultOf(BodyChecker& checker, DeclId field, TypeId owner, llvm::function_ref<ExprId(DeclId)> sibling,
                      SourceRange range);

/// Checks the value that is written for a field of the blueprint type `owner`.
ExprId checkFieldValue(BodyChecker& checker, DeclId field, TypeId owner, NodeId node);

} // namespace jade

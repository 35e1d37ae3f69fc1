// What the code of a template sees of its real type arguments.
//
// A template is generic code with `meta if`, `meta for` or `.[...]`. It is checked again for each set of type
// arguments, since only then is it known which code it has. Its type parameters stay opaque in that check, so whatever
// has a meaning in plain generic code has the same meaning here:
//
//     def name[T: Named](x: T) -> str = meta if T == Item { x.label() + x.code } else { "" }
//
// `x.label()` is the method of `Named`, even if `Item` has its own. Only where the opaque type would give an error, as
// for `x.code`, is the real type *revealed*. The solver does that for unification and for bounds, and the functions
// here for all that takes a type apart. Outside the meta constructs, the first check has already reported such errors.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// The type of a value that has to be taken apart. It must be known by now, and a type parameter is replaced by its
/// real type.
TypeId revealType(BodyChecker& checker, ExprId value, SourceRange range);

/// The type of a value. Reveals the real type unless `suffices` accepts the opaque one.
TypeId revealUnless(BodyChecker& checker, ExprId value, llvm::function_ref<bool(TypeId)> suffices);

/// The type in which to look for a member: the opaque one if it has the member, and otherwise the real one.
TypeId ownerOfMember(BodyChecker& checker, TypeId type, StringRef name);

/// The type of a value. Reveals the real type if the opaque one lacks this member.
TypeId revealForMember(BodyChecker& checker, ExprId value, StringRef name, SourceRange range);

/// The type of an operand. Reveals the real type if the opaque one lacks this operator.
TypeId revealForOperator(BodyChecker& checker, ExprId value, Tok op);

/// The type of a `for` loop's subject. Reveals the real type if the opaque one cannot be iterated.
TypeId revealForLoop(BodyChecker& checker, ExprId value, SourceRange range);

} // namespace jade

// Functions that are used as values. A named function, a function with a wider row, and a function whose row changes
// its order each become a lambda that calls the original.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// Which way a function value crosses into or out of generic code.
enum class RowDirection : uint8_t { ToGeneric, FromGeneric };

/// A function, a variant with a payload or a newtype's constructor as a value.
ExprId functionValue(BodyChecker& checker, const Instance& function, SourceRange range, TypeId expected);

/// Adapts a function value that goes to or comes from generic code, whose own type for it is `declared`. Any other
/// value is returned as it is.
///
/// If two entries of a row are specialised to the same one, only their order tells them apart. So if the generic code
/// has two such entries the other way round, a lambda in between swaps them.
ExprId adaptRowOrder(BodyChecker& checker, ExprId function, TypeId declared, ArrayRef<TypeId> args,
                     RowDirection direction);

/// Converts a function value to the function type `expected`, whose row may have more entries.
ExprId widenFunction(BodyChecker& checker, ExprId function, TypeId expected);

} // namespace jade

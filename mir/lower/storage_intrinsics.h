// The intrinsics with which the library takes strings apart, and decides whether a piece shares its storage.
#pragma once

#include "mir/lower/scoped_builder.h"

namespace jade::mir {

/// Gives nothing for any other intrinsic. `subject` is the first type argument, and `type` that of the result.
std::optional<Operand> lowerStorageIntrinsic(ScopedBuilder& builder, Intrinsic intrinsic, TypeId subject,
                                             ArrayRef<Operand> arguments, TypeId type);

} // namespace jade::mir

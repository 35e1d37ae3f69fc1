// Names that stand for descriptors. In meta code, `Point` is the `StructInfo` of that struct, and where a `FieldInfo`
// is expected, `Point.x` is one.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// The descriptor for `node` if it names something that has one, and otherwise absent.
ExprId checkDescriptor(BodyChecker& checker, NodeId node, TypeId expected);

/// The code that makes a descriptor of the type `descriptor`, from the number of what it describes.
ExprId descriptorValue(BodyChecker& checker, TypeId descriptor, int64_t id, SourceRange range);

} // namespace jade

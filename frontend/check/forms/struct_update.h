// `Point { y: 5, ..origin }`, a struct literal that takes its other fields from a value of the same type. It becomes
//
//     val newY = 5
//     match origin { Point { x, name } => Point { x, y: newY, name } }
//
// So `origin` is evaluated last, and is only borrowed. It is moved only if one of the other fields is move-only.
#pragma once

#include "frontend/check/body_checker.h"
#include "frontend/syntax/views.h"

namespace jade {

/// `type` is the struct that the literal names, which the current code may construct.
ExprId checkStructUpdate(BodyChecker& checker, const ast::StructLiteral& syntax, TypeId type, TypeId expected);

} // namespace jade

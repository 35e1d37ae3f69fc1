// Names and paths. A name is a variable if one is in scope, and otherwise a variant of the expected type or a
// declaration.
#pragma once

#include "frontend/check/body_checker.h"
#include "frontend/syntax/views.h"

namespace jade {

/// What a name, a path or `name[...]` stands for if it is no variable: a declaration, or a type.
struct Entity {
    DeclId decl;
    /// Set if the syntax is a whole type, as `Self` and `[i64]` are.
    TypeId type;
    /// What is written in brackets after the name.
    ArrayRef<NodeId> typeArguments;
};

/// Splits `Head(a, b)` or `Head { a, b }`. Any other node is its own head, without arguments.
ast::Applied splitConstructor(const SyntaxTree& tree, NodeId node);

/// The variant of this name, if the expected type is an enum that has one.
DeclId expectedVariant(BodyChecker& checker, StringRef name, TypeId expected);

/// Whether a name can only mean a variant of some expected type.
bool isBareVariant(BodyChecker& checker, StringRef name);

/// Absent for syntax that has to be evaluated, such as a variable. Reports a name that means nothing.
std::optional<Entity> entityOf(BodyChecker& checker, NodeId node, TypeId expected = {});

/// The type that an entity names. Type arguments that are not written are inferred.
TypeId typeNamedBy(BodyChecker& checker, const Entity& entity, SourceRange range);

/// Completes the arguments of an instance: first with those that are written in brackets, and then with unknowns.
Instance instantiate(BodyChecker& checker, Instance partial, ArrayRef<NodeId> typeArguments, SourceRange range);

/// Checks a name, a path or `name[...]` that is used as a value.
ExprId checkName(BodyChecker& checker, NodeId node, TypeId expected);

/// A constant, a variant or a function as a value.
ExprId declarationAsValue(BodyChecker& checker, Instance instance, SourceRange range, TypeId expected);

} // namespace jade

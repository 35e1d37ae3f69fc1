// The questions of views.h that several kinds of node answer.

#include "frontend/syntax/views.h"

namespace jade::ast {

NodeId declaredName(const SyntaxTree& tree, NodeId declaration) {
    if (auto function = tree.tryAs<Function>(declaration)) return function->name;
    if (auto parameter = tree.tryAs<Parameter>(declaration)) return parameter->name;
    if (auto field = tree.tryAs<Field>(declaration)) return field->name;
    if (auto generic = tree.tryAs<Generic>(declaration)) return generic->name;
    if (auto constant = tree.tryAs<Constant>(declaration)) return constant->name;
    if (auto type = tree.tryAs<TypeDeclaration>(declaration)) return type->name;
    if (auto variant = tree.tryAs<Variant>(declaration)) return variant->name;
    if (auto alias = tree.tryAs<Alias>(declaration)) return alias->name;
    return {};
}

NodeId declaredType(const SyntaxTree& tree, NodeId declaration) {
    if (auto parameter = tree.tryAs<Parameter>(declaration)) return parameter->type;
    if (auto field = tree.tryAs<Field>(declaration)) return field->type;
    if (auto constant = tree.tryAs<Constant>(declaration)) return constant->type;
    if (auto function = tree.tryAs<Function>(declaration)) return function->result;
    return {};
}

Group genericsOf(const SyntaxTree& tree, NodeId declaration) {
    if (auto function = tree.tryAs<Function>(declaration)) return function->generics;
    if (auto type = tree.tryAs<TypeDeclaration>(declaration)) return type->generics;
    if (auto alias = tree.tryAs<Alias>(declaration)) return alias->generics;
    if (auto provide = tree.tryAs<Provide>(declaration)) return provide->generics;
    return {};
}

Group refinementsOf(const SyntaxTree& tree, NodeId declaration) {
    if (auto function = tree.tryAs<Function>(declaration)) return function->refinements;
    if (auto type = tree.tryAs<TypeDeclaration>(declaration)) return type->refinements;
    if (auto field = tree.tryAs<Field>(declaration)) return field->refinements;
    return {};
}

Applied splitBracket(const SyntaxTree& tree, NodeId node) {
    auto bracket = tree.tryAs<Bracket>(node);
    return bracket ? Applied{bracket->base, bracket->arguments} : Applied{node, {}};
}

Applied splitCall(const SyntaxTree& tree, NodeId node) {
    auto call = tree.tryAs<Call>(node);
    return call ? Applied{call->callee, call->arguments} : Applied{node, {}};
}

NodeId withoutLabel(const SyntaxTree& tree, NodeId node) {
    auto labeled = tree.tryAs<Labeled>(node);
    return labeled ? labeled->value : node;
}

NodeId lastName(const SyntaxTree& tree, NodeId node) {
    if (auto path = tree.tryAs<Path>(node)) return path->segments.back();
    if (auto member = tree.tryAs<Member>(node)) return member->name;
    return node;
}

} // namespace jade::ast

#include "frontend/syntax/signature.h"

#include "frontend/base/format.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

StringRef keywordOfFunction(const Modifiers& modifiers) {
    if (modifiers.isTypefn) return "typefn";
    if (modifiers.isGetter) return "get";
    return modifiers.isExtern ? "extern def" : "def";
}

} // namespace

std::string signatureOf(const Sources& sources, const SyntaxTree& tree, NodeId declaration) {
    const Node& node = tree[declaration];
    const Modifiers& is = node.modifiers;
    auto text = [&](NodeId part) {
        StringRef written = part ? sources.text(tree[part].range) : "";
        return joined(llvm::split(written, '\n'), " ", [](StringRef line) { return line.trim(); });
    };
    auto after = [&](StringRef words, NodeId part) { return part ? words.str() + text(part) : ""; };
    auto list = [&](const ast::Group& group, StringRef brackets) {
        auto show = [&](NodeId item) { return signatureOf(sources, tree, item); };
        return group.node ? brackets[0] + joined(group, ", ", show) + brackets[1] : "";
    };
    std::string name = text(ast::declaredName(tree, declaration));
    std::string generics = list(ast::genericsOf(tree, declaration), "[]");
    auto header = [&](StringRef keyword) { return fmt::format("{} {}{}", keyword, name, generics); };

    switch (node.kind) {
    case NodeKind::Function: {
        auto function = tree.as<ast::Function>(declaration);
        return header(keywordOfFunction(is)) + list(function.parameters, "()") + after(" ", function.row) +
               after(function.row ? " " : " -> ", function.result);
    }
    case NodeKind::Constant: return header("val") + after(": ", ast::declaredType(tree, declaration));
    case NodeKind::Struct: return header("type") + (is.isBlueprint ? " : blueprint" : " : struct");
    case NodeKind::Enum: return header("type") + " : enum";
    case NodeKind::Tag: return header("tag") + " : enum";
    case NodeKind::Newtype: return header("newtype") + after(" = ", tree.as<ast::Newtype>(declaration).field);
    case NodeKind::Alias:
        return header(is.isRow ? "row" : "type") + after(" = ", tree.as<ast::Alias>(declaration).target);
    case NodeKind::Service: return header("service");
    case NodeKind::Protocol: return header("protocol") + after(": ", tree.as<ast::Protocol>(declaration).required.node);
    case NodeKind::Provide: {
        auto provide = tree.as<ast::Provide>(declaration);
        return "provide" + generics + after(" ", provide.interface) +
               after(provide.interface ? " for " : " ", provide.subject);
    }
    case NodeKind::Variant: return name + list(tree.as<ast::Variant>(declaration).fields, "()");
    case NodeKind::Field:
        return (is.isVar ? "var " : "") + name + after(name.empty() ? "" : ": ", ast::declaredType(tree, declaration));
    default: return text(declaration);
    }
}

} // namespace jade

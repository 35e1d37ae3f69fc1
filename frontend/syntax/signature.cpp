#include "frontend/syntax/signature.h"

#include "frontend/base/format.h"

namespace jade {

std::string signatureOf(const Sources& sources, const SyntaxTree& tree, NodeId declaration) {
    const Node& node = tree[declaration];
    const Modifiers& is = node.modifiers;
    auto [first, second, third, fourth, fifth] = node.parts<5>();
    auto text = [&](NodeId part) {
        StringRef written = part ? sources.text(tree[part].range) : "";
        return joined(llvm::split(written, '\n'), " ", [](StringRef line) { return line.trim(); });
    };
    auto after = [&](StringRef words, NodeId part) { return part ? words.str() + text(part) : ""; };
    auto list = [&](NodeId group, StringRef brackets) {
        auto show = [&](NodeId item) { return signatureOf(sources, tree, item); };
        return group ? brackets[0] + joined(tree.items(group), ", ", show) + brackets[1] : "";
    };
    auto header = [&](StringRef keyword) { return fmt::format("{} {}{}", keyword, text(first), list(second, "[]")); };

    switch (node.kind) {
    case NodeKind::Function:
        return header(is.isTypefn   ? "typefn"
                      : is.isGetter ? "get"
                      : is.isExtern ? "extern def"
                                    : "def") +
               list(third, "()") + after(" ", fourth) + after(fourth ? " " : " -> ", fifth);
    case NodeKind::Constant: return "val " + text(first) + after(": ", second);
    case NodeKind::Struct: return header("type") + (is.isBlueprint ? " : blueprint" : " : struct");
    case NodeKind::Enum: return header("type") + " : enum";
    case NodeKind::Tag: return header("tag") + " : enum";
    case NodeKind::Newtype: return header("newtype") + after(" = ", third);
    case NodeKind::Alias: return header(is.isRow ? "row" : "type") + after(" = ", third);
    case NodeKind::Service: return header("service");
    case NodeKind::Protocol: return header("protocol") + after(": ", fifth);
    case NodeKind::Provide:
        return "provide" + list(second, "[]") + after(" ", first) + after(first ? " for " : " ", fourth);
    case NodeKind::Variant: return text(first) + list(second, "()");
    case NodeKind::Field: return (is.isVar ? "var " : "") + text(first) + after(first ? ": " : "", second);
    default: return text(declaration);
    }
}

} // namespace jade

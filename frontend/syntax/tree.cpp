#include "frontend/syntax/tree.h"

#include "frontend/base/format.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

constexpr std::array KindNames{
#define JADE_NODE(name) StringRef(#name),
#include "frontend/syntax/nodes.def"
};

/// Indentation stops growing here, so that a very long sum does not give a quadratic dump.
constexpr size_t DeepestIndent = 40;

std::string describe(const Node& node) {
    std::string text = KindNames[static_cast<size_t>(node.kind)].str();
    const Modifiers& is = node.modifiers;
    for (auto [isSet, word] : {std::pair<bool, StringRef>{is.isPublic, "pub"},
                               {is.isPrivate, "private"},
                               {is.isVar, "var"},
                               {is.isInout, "inout"},
                               {is.isOwn, "own"},
                               {is.isGetter, "get"},
                               {is.isPhantom, "phantom"},
                               {is.isRow, "row"},
                               {is.isReified, "reified"},
                               {is.isTypefn, "typefn"},
                               {is.isBlueprint, "blueprint"}})
        if (isSet) text += " " + word.str();
    if (node.op == Tok::String || node.op == Tok::Char || node.op == Tok::Byte || node.op == Tok::ByteString)
        return fmt::format("{} {:?}", text, std::string_view(node.text));
    if (!node.text.empty()) return fmt::format("{} {}", text, node.text);
    return node.op == Tok::End ? text : fmt::format("{} {}", text, spelling(node.op));
}

} // namespace

SmallVector<StringRef> SyntaxTree::namesBoundBy(NodeId importNode) const {
    auto import = as<ast::Import>(importNode);
    if (!import.names.node) return {nodes_[import.alias ? import.alias : ast::lastName(*this, import.path)].text};
    SmallVector<StringRef> names;
    for (NodeId item : import.names) {
        auto imported = as<ast::ImportedName>(item);
        names.push_back(nodes_[imported.alias ? imported.alias : imported.name].text);
    }
    return names;
}

NodeId SyntaxTree::firstDifference(NodeId root, const SyntaxTree& other, NodeId otherRoot) const {
    for (SmallVector<std::pair<NodeId, NodeId>> pending{{root, otherRoot}}; !pending.empty();) {
        auto [id, otherId] = pending.pop_back_val();
        const Node& ours = nodes_[id];
        const Node& theirs = other[otherId];
        if (ours.kind != theirs.kind || ours.op != theirs.op || ours.modifiers != theirs.modifiers ||
            ours.text != theirs.text || ours.children.size() != theirs.children.size())
            return id;
        for (auto [child, otherChild] : llvm::zip(llvm::reverse(ours.children), llvm::reverse(theirs.children))) {
            if (bool(child) != bool(otherChild)) return id;
            if (child) pending.emplace_back(child, otherChild);
        }
    }
    return {};
}

std::string SyntaxTree::dump(const ParsedFile& file, const Sources& sources) const {
    std::string out;
    std::vector<std::pair<NodeId, size_t>> pending;
    for (NodeId item : llvm::reverse(file.items)) pending.emplace_back(item, 0);
    while (!pending.empty()) {
        auto [id, depth] = pending.back();
        pending.pop_back();
        if (!id || (nodes_[id].kind == NodeKind::Group && nodes_[id].children.empty())) continue;
        SourcePosition position = sources.position(nodes_[id].range.begin);
        out += fmt::format("{:{}}{} @{}:{}\n", "", 2 * std::min(depth, DeepestIndent), describe(nodes_[id]),
                           position.line, position.column);
        for (NodeId child : llvm::reverse(nodes_[id].children)) pending.emplace_back(child, depth + 1);
    }
    return out;
}

} // namespace jade

#pragma once

// The syntax tree. Every node has the same shape: a kind, a range and a list of children. Only this folder knows which
// child stands where. All other code reads a node through the view of its kind, which views.h defines.

#include "frontend/syntax/token.h"
#include "support/check.h"

#include <llvm/Support/Allocator.h>
#include <llvm/Support/StringSaver.h>

#include <optional>

namespace jade {

using NodeId = Id<struct NodeTag>;

enum class NodeKind : uint8_t {
#define JADE_NODE(name) name,
#include "frontend/syntax/nodes.def"
};

/// The words in front of a declaration, and whether it could be read.
struct Modifiers {
    bool isPublic : 1 = false;
    bool isPrivate : 1 = false;
    bool isVar : 1 = false;
    bool isInout : 1 = false;
    bool isOwn : 1 = false;
    bool isGetter : 1 = false;
    bool isPhantom : 1 = false;
    bool isRow : 1 = false;
    bool isReified : 1 = false;
    bool isTypefn : 1 = false;
    bool isExtern : 1 = false;
    /// A struct that an engine runs.
    bool isBlueprint : 1 = false;
    /// The field by which a component is part of a blueprint.
    bool isComponent : 1 = false;
    /// A syntax error left its header incomplete. Uses of it are not checked.
    bool isBroken : 1 = false;

    bool operator==(const Modifiers&) const = default;
};

struct Node {
    NodeKind kind = NodeKind::Error;
    /// The operator of a Unary, Binary or Assign, the kind of a Literal's token, or the opener of a meta Row.
    Tok op = Tok::End;
    Modifiers modifiers;
    SourceRange range;
    /// The spelling of a Name, or the value of a Literal.
    StringRef text;
    ArrayRef<NodeId> children;
};

struct ParsedFile {
    std::vector<NodeId> items;
    std::vector<SourceRange> comments;
};

/// The nodes of all files.
class SyntaxTree {
public:
    NodeId add(Node node) {
        node.children = node.children.copy(storage_);
        return nodes_.add(node);
    }
    const Node& operator[](NodeId id) const { return nodes_[id]; }
    Node& operator[](NodeId id) { return nodes_[id]; }
    /// Reads a node through a view, as in `tree.as<ast::Call>(id).callee`. The node must have that view's kind, or
    /// be an Error, in which every field of the view is absent or empty.
    template <typename View> View as(NodeId id) const {
        NodeKind kind = nodes_[id].kind;
        JADE_CHECK(View::fits(kind) || kind == NodeKind::Error, "a node is read through the view of its own kind");
        return View{{*this, id}};
    }
    /// Like `as`, but gives nothing if the node is absent or of another kind.
    template <typename View> std::optional<View> tryAs(NodeId id) const {
        return id && View::fits(nodes_[id].kind) ? std::optional(View{{*this, id}}) : std::nullopt;
    }
    /// The children that are present, for a walk that treats all kinds of node alike.
    auto childrenOf(NodeId id) const {
        return llvm::make_filter_range(nodes_[id].children, [](NodeId child) { return bool(child); });
    }
    /// Adds a Field that no source has, for a field that the compiler gives to a blueprint. Each part may be absent.
    NodeId addField(SourceRange range, NodeId name, NodeId type, NodeId defaultValue) {
        return add({.kind = NodeKind::Field, .range = range, .children = {name, type, defaultValue}});
    }
    /// The names that an Import brings into its module.
    SmallVector<StringRef> namesBoundBy(NodeId importNode) const;
    llvm::StringSaver& strings() { return strings_; }

    /// The first node under `root` that differs from its counterpart in another tree, ranges aside. Absent if none
    /// does.
    NodeId firstDifference(NodeId root, const SyntaxTree& other, NodeId otherRoot) const;

    /// One node a line, indented, as `--emit ast` shows it.
    std::string dump(const ParsedFile& file, const Sources& sources) const;

private:
    /// A library module may be parsed while another node is being looked at.
    IdVector<NodeId, Node, StableVector<Node>> nodes_;
    llvm::BumpPtrAllocator storage_;
    llvm::StringSaver strings_{storage_};
};

} // namespace jade

#pragma once

#include "frontend/syntax/token.h"

#include <llvm/Support/Allocator.h>
#include <llvm/Support/StringSaver.h>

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
    Tok op = Tok::End;
    Modifiers modifiers;
    SourceRange range;
    StringRef text;
    ArrayRef<NodeId> children;

    /// The first children, for a structured binding. nodes.def says what they are.
    template <size_t Count> std::array<NodeId, Count> parts() const {
        std::array<NodeId, Count> result{};
        llvm::copy(children.take_front(Count), result.begin());
        return result;
    }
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
    /// The items of a Group that may be absent.
    ArrayRef<NodeId> items(NodeId group) const { return group ? nodes_[group].children : ArrayRef<NodeId>(); }
    /// The names that an Import brings into its module.
    SmallVector<StringRef> namesBoundBy(NodeId import) const;
    llvm::StringSaver& strings() { return strings_; }

    /// One node a line, indented, as `--emit ast` shows it.
    std::string dump(const ParsedFile& file, const Sources& sources) const;

private:
    /// A library module may be parsed while another node is being looked at.
    IdVector<NodeId, Node, StableVector<Node>> nodes_;
    llvm::BumpPtrAllocator storage_;
    llvm::StringSaver strings_{storage_};
};

} // namespace jade

#include "frontend/format/roles.h"

namespace jade {
namespace {

bool isDeclaration(NodeKind kind) { return kind >= NodeKind::Function; }

class RoleFinder {
public:
    RoleFinder(ArrayRef<Token> tokens, const SyntaxTree& tree) : tokens_(tokens), tree_(tree), roles_(tokens.size()) {}

    std::vector<Role> run(ArrayRef<NodeId> items) {
        matchBrackets();
        for (SmallVector<NodeId> pending(items); !pending.empty();) {
            NodeId node = pending.pop_back_val();
            SmallVector<NodeId> parts = partsOf(node);
            visit(node, parts);
            pending.append(parts);
        }
        return std::move(roles_);
    }

private:
    uint32_t tokenAt(uint32_t offset) const {
        return llvm::partition_point(tokens_.drop_back(),
                                     [&](const Token& token) { return token.range.begin < offset; }) -
               tokens_.begin();
    }
    uint32_t firstOf(const Node& node) const { return tokenAt(node.range.begin); }
    uint32_t endOf(const Node& node) const { return tokenAt(node.range.end); }

    void matchBrackets() {
        SmallVector<uint32_t> open{Role::None};
        unsigned interpolations = 0;
        for (auto [index, token] : llvm::enumerate(tokens_)) {
            interpolations -= token.kind == Tok::StringTail ? 1 : 0;
            roles_[index].opener = open.back();
            roles_[index].isInInterpolation = interpolations > 0;
            interpolations += token.kind == Tok::StringHead ? 1 : 0;
            if (isCloser(token.kind)) roles_[open.pop_back_val()].closer = index;
            if (isOpener(token.kind)) open.push_back(index);
        }
    }

    bool isBareGroup(NodeId node) const {
        const Node& group = tree_[node];
        auto items = tree_.childrenOf(node);
        if (group.kind != NodeKind::Group || items.empty()) return false;
        bool isBracketed = roles_[firstOf(group)].closer == endOf(group) - 1;
        // In `newtype Pair = (i64, i64)`, the brackets belong to the group's only item.
        return !isBracketed || tree_[*items.begin()].range.begin == group.range.begin;
    }

    /// A node's children in the order of the source. A Group without brackets, such as the variants of an enum, counts
    /// as its items.
    SmallVector<NodeId> partsOf(NodeId node) const {
        SmallVector<NodeId> parts;
        for (NodeId child : tree_.childrenOf(node)) {
            if (isBareGroup(child))
                llvm::append_range(parts, tree_.childrenOf(child));
            else
                parts.push_back(child);
        }
        std::ranges::stable_sort(parts, {}, [&](NodeId part) { return tree_[part].range.begin; });
        return parts;
    }

    void visit(NodeId id, ArrayRef<NodeId> parts) {
        const Node& node = tree_[id];
        uint32_t first = firstOf(node);
        uint32_t next = first;
        auto takeUpTo = [&](uint32_t end) {
            for (; next < end; ++next) describeOwnToken(id, first, next);
        };
        const Node* previous = nullptr;
        for (NodeId partId : parts) {
            const Node& part = tree_[partId];
            uint32_t start = firstOf(part);
            takeUpTo(start);
            Role& role = roles_[start];
            if (start > first) {
                role.startsItem = role.opener != Role::None && role.opener >= first;
                role.anchor = role.startsItem ? baseOf(role.opener) : first;
            }
            describePart(node, part, previous);
            next = std::max(next, endOf(part));
            previous = &part;
        }
        takeUpTo(endOf(node));
    }

    /// The token from whose line the contents of a bracket are indented.
    uint32_t baseOf(uint32_t opener) const { return headers_.lookup_or(opener, opener); }

    /// Describes a token that belongs to a node and to none of its children. `first` is the node's first token.
    void describeOwnToken(NodeId id, uint32_t first, uint32_t index) {
        const Node& node = tree_[id];
        Role& role = roles_[index];
        Tok kind = tokens_[index].kind;
        role.owner = node.kind;
        if (index > first) role.anchor = isCloser(kind) ? baseOf(role.opener) : first;
        if (!isOpener(kind)) return;

        bool isApplied = node.kind == NodeKind::Call || node.kind == NodeKind::Bracket;
        role.isAttached |= isApplied || node.kind == NodeKind::MetaMember || node.kind == NodeKind::Arena;
        role.isTight |= node.kind == NodeKind::Row;
        auto childCount = llvm::range_size(tree_.childrenOf(id));
        role.needsComma = node.kind == NodeKind::Row && kind == Tok::OpenBrace && childCount == 1;
        // `[T]`, `xs[i]` and `(a)` are no lists, and not all of them allow a comma.
        auto items = childCount - (isApplied || node.kind == NodeKind::MetaMember ? 1 : 0);
        bool isList =
            node.kind == NodeKind::Call || node.kind == NodeKind::Group || kind != Tok::OpenBracket || items > 1;
        role.takesLastComma =
            isList && node.kind != NodeKind::Paren && node.kind != NodeKind::Repeated && kind != Tok::OpenBrace;
        if (node.kind == NodeKind::Match) endHeader(index, first);
    }

    /// What only its parent knows about a part that starts with a bracket.
    void describePart(const Node& node, const Node& part, const Node* previous) {
        uint32_t start = firstOf(part);
        Role& role = roles_[start];
        if (part.kind == NodeKind::Group) {
            bool isBrace = tokens_[start].kind == Tok::OpenBrace;
            role.isAttached = isDeclaration(node.kind) && !isBrace;
            role.isTight = node.kind == NodeKind::Import;
            if (isDeclaration(node.kind) && isBrace) endHeader(start, firstOf(node));
        }
        if (part.kind != NodeKind::Block) return;
        const Token& before = tokens_[start - 1];
        switch (node.kind) {
        // In `Handler[{Log}]`, the row has been read as a block.
        case NodeKind::Bracket: role.isTight = true; break;
        case NodeKind::If:
            if (before.kind == Tok::Else) return endHeader(start, start - 1);
            if (previous) endHeader(start, firstOf(*previous) - 1);
            break;
        case NodeKind::Binding:
            if (before.kind == Tok::Else) endHeader(start, before.isFirstOnLine ? start - 1 : firstOf(node));
            break;
        case NodeKind::Defer:
        case NodeKind::While:
        case NodeKind::For:
        case NodeKind::With:
        case NodeKind::Try:
        case NodeKind::Catch:
        case NodeKind::Function: endHeader(start, firstOf(node)); break;
        default: break;
        }
    }

    void endHeader(uint32_t brace, uint32_t header) {
        // A `return` would take the block for its value.
        roles_[brace].endsHeader = tokens_[brace - 1].kind != Tok::Return;
        headers_[brace] = header;
    }

    ArrayRef<Token> tokens_;
    const SyntaxTree& tree_;
    std::vector<Role> roles_;
    /// For a brace that ends a header, the first token of that.
    DenseMap<uint32_t, uint32_t> headers_;
};

} // namespace

std::vector<Role> rolesOf(ArrayRef<Token> tokens, const SyntaxTree& tree, ArrayRef<NodeId> items) {
    return RoleFinder(tokens, tree).run(items);
}

} // namespace jade

// Types that are not `pub`, but that any module can get as a type argument, because a public signature has them:
//
//     type Proof : struct {}
//     pub def unlock(proof: Proof)     // elsewhere, `unlock(make())` infers `make[Proof]`
//
// Generic code cannot tell who has passed it such a type, so it must not build one. All of this goes by the syntax of
// the type's module, since resolving a signature may be what has led here.

#include "frontend/meta/access.h"
#include "frontend/syntax/views.h"

#include <llvm/ADT/StringMap.h>

namespace jade::access {
namespace {

/// The `Page` in `Page`, `Page[T]` or `web::Page[T]`.
StringRef headOf(const CompilerDB& db, NodeId written) {
    if (!written) return "";
    NodeId head = ast::splitBracket(db.tree, written).head;
    return db[db[head].kind == NodeKind::Path ? ast::lastName(db.tree, head) : head].text;
}

/// Follows names through the declarations of one module, from some nodes on, to see whether they lead to a type.
class Mentions {
public:
    enum class Through : uint8_t { PublicSignatures, AllFields };

    Mentions(const CompilerDB& db, Through through, SmallVector<NodeId> roots)
        : db_(db), through_(through), pending_(std::move(roots)) {}

    bool leadTo(DeclId type) {
        if (pending_.empty()) return false;
        for (NodeId item : db_.modules.syntaxOf(db_[type].module).items) {
            if (auto provide = db_.tree.tryAs<ast::Provide>(item))
                unvisited_[headOf(db_, provide->subject)].push_back(item);
            else if (db_[item].kind != NodeKind::Import)
                unvisited_[headOf(db_, ast::declaredName(db_.tree, item))].push_back(item);
        }
        while (!pending_.empty()) {
            NodeId node = pending_.pop_back_val();
            if (!node) continue;
            if (db_[node].kind == NodeKind::Name && db_[node].text == db_[type].name) return true;
            visit(node);
        }
        return false;
    }

private:
    /// Queues the parts of a node that users of it can see the types of.
    void visit(NodeId node) {
        const SyntaxTree& tree = db_.tree;
        bool isPublicOnly = through_ == Through::PublicSignatures;
        if (isPublicOnly && tree[node].modifiers.isPrivate) return;

        if (tree[node].kind == NodeKind::Name) {
            pending_.append(std::exchange(unvisited_[tree[node].text], {}));
        } else if (auto function = tree.tryAs<ast::Function>(node)) {
            if (!isPublicOnly) return;
            pending_.append({function->generics.node, function->parameters.node, function->row, function->result});
            // A typefn can give any type that its body names.
            if (headOf(db_, function->result) == "Type") pending_.push_back(function->body);
        } else if (auto block = tree.tryAs<ast::Block>(node)) {
            // The code of a local function is a part of the code around it.
            for (NodeId statement : block->statements) {
                auto local = tree.tryAs<ast::Function>(statement);
                pending_.append({statement, local ? local->body : NodeId()});
            }
        } else if (auto provide = tree.tryAs<ast::Provide>(node)) {
            if (!isPublicOnly) return;
            pending_.append({provide->interface, provide->generics.node, provide->members.node, provide->subject});
        } else if (auto type = tree.tryAs<ast::TypeDeclaration>(node)) {
            if (type->kind == NodeKind::Tag) return llvm::append_range(pending_, tree.childrenOf(node));
            pending_.append({type->generics.node, type->members.node});
            if (auto newtype = tree.tryAs<ast::Newtype>(node)) pending_.push_back(newtype->parts.node);
            if (auto protocol = tree.tryAs<ast::Protocol>(node)) pending_.push_back(protocol->required.node);
        } else if (auto alias = tree.tryAs<ast::Alias>(node)) {
            pending_.append({alias->generics.node, alias->target});
        } else if (auto constant = tree.tryAs<ast::Constant>(node)) {
            pending_.push_back(constant->type ? constant->type : constant->value);
        } else if (auto variant = tree.tryAs<ast::Variant>(node)) {
            pending_.push_back(variant->fields.node);
        } else if (auto labeled = tree.tryAs<ast::Labeled>(node)) {
            pending_.push_back(labeled->value);
        } else if (tree[node].kind == NodeKind::Field || tree[node].kind == NodeKind::Parameter) {
            pending_.push_back(ast::declaredType(tree, node));
        } else {
            llvm::append_range(pending_, tree.childrenOf(node));
        }
    }

    const CompilerDB& db_;
    Through through_;
    SmallVector<NodeId> pending_;
    /// The items of the module by name. A provide goes by the name of its subject.
    llvm::StringMap<SmallVector<NodeId, 1>> unvisited_;
};

/// The items that another module can use: those that are `pub`, and the provides for types of other modules.
SmallVector<NodeId> publicItemsOf(const CompilerDB& db, DeclId module) {
    DenseSet<StringRef> ownTypes;
    for (DeclId member : db[module].members)
        if (db[member].isDataType()) ownTypes.insert(db[member].name);
    return SmallVector<NodeId>(llvm::make_filter_range(db.modules.syntaxOf(module).items, [&](NodeId item) {
        if (auto provide = db.tree.tryAs<ast::Provide>(item)) return !ownTypes.contains(headOf(db, provide->subject));
        return db[item].kind != NodeKind::Import && db[item].modifiers.isPublic;
    }));
}

/// The types that a module writes for the code to build: the arguments that it gives to the names of the code's module,
/// as in `Query[Search]`, and the fields of its blueprints. Their slots count only for the library's engines.
SmallVector<NodeId> typesWrittenFor(const CompilerDB& db, DeclId module, DeclId code) {
    DenseSet<StringRef> namesOfCode;
    for (DeclId member : db[db[code].module].members)
        if (db[member].modifiers.isPublic) namesOfCode.insert(db[member].name);

    SmallVector<NodeId> written;
    SmallVector<NodeId> pending(ArrayRef(db.modules.syntaxOf(module).items));
    while (!pending.empty()) {
        NodeId node = pending.pop_back_val();
        if (auto bracket = db.tree.tryAs<ast::Bracket>(node); bracket && namesOfCode.contains(headOf(db, node)))
            llvm::append_range(written, bracket->arguments);
        if (db[node].modifiers.isBlueprint) {
            for (NodeId field : db.tree.as<ast::TypeDeclaration>(node).members) {
                NodeId held = ast::declaredType(db.tree, field);
                if (held && (db.decls.isLibrary(code) || db[held].kind != NodeKind::FunctionType))
                    written.push_back(held);
            }
        }
        llvm::append_range(pending, db.tree.childrenOf(node));
    }
    return written;
}

} // namespace

bool isExposedUnasked(const CompilerDB& db, DeclId type, DeclId code) {
    DeclId module = db[type].module;
    return Mentions(db, Mentions::Through::PublicSignatures, publicItemsOf(db, module)).leadTo(type) &&
           !Mentions(db, Mentions::Through::AllFields, typesWrittenFor(db, module, code)).leadTo(type);
}

} // namespace jade::access

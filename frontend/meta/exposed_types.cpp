// Types that are not `pub`, but that any module can get as a type argument, because a public signature has them:
//
//     type Proof : struct {}
//     pub def unlock(proof: Proof)     // elsewhere, `unlock(make())` infers `make[Proof]`
//
// Generic code cannot tell who has passed it such a type, so it must not build one. All of this goes by the syntax of
// the type's module, since resolving a signature may be what has led here.

#include "frontend/meta/access.h"

#include <llvm/ADT/StringMap.h>

namespace jade::access {
namespace {

/// The `Page` in `Page`, `Page[T]` or `web::Page[T]`.
StringRef headOf(const CompilerDB& db, NodeId written) {
    if (written && db[written].kind == NodeKind::Bracket) written = db[written].children[0];
    if (written && db[written].kind == NodeKind::Path) written = db[written].children.back();
    return written ? db[written].text : "";
}

/// Follows names through the declarations of one module, from some nodes on, to see whether they lead to a type.
class Mentions {
public:
    enum class Through : uint8_t { PublicSignatures, AllFields };

    Mentions(const CompilerDB& db, Through through, SmallVector<NodeId> roots)
        : db_(db), through_(through), pending_(std::move(roots)) {}

    bool leadTo(DeclId type) {
        if (pending_.empty()) return false;
        for (NodeId item : db_.syntaxOf(db_[type].module).items) {
            if (db_[item].kind == NodeKind::Provide)
                unvisited_[headOf(db_, db_[item].parts<4>()[3])].push_back(item);
            else if (db_[item].kind != NodeKind::Import)
                unvisited_[headOf(db_, db_[item].parts<1>()[0])].push_back(item);
        }
        while (!pending_.empty()) {
            NodeId node = pending_.pop_back_val();
            if (!node) continue;
            if (db_[node].kind == NodeKind::Name && db_[node].text == db_[type].name) return true;
            visit(db_[node]);
        }
        return false;
    }

private:
    void visit(const Node& node) {
        bool isPublicOnly = through_ == Through::PublicSignatures;
        if (isPublicOnly && node.modifiers.isPrivate) return;
        auto [first, second, third, fourth, fifth, sixth] = node.parts<6>();
        switch (node.kind) {
        case NodeKind::Name: pending_.append(std::exchange(unvisited_[node.text], {})); break;
        case NodeKind::Function:
            if (!isPublicOnly) break;
            pending_.append({second, third, fourth, fifth});
            if (headOf(db_, fifth) == "Type") pending_.push_back(sixth);
            break;
        case NodeKind::Provide:
            if (isPublicOnly) pending_.append({first, second, third, fourth});
            break;
        case NodeKind::Constant: pending_.push_back(second ? second : third); break;
        case NodeKind::Field:
        case NodeKind::Labeled:
        case NodeKind::Parameter:
        case NodeKind::Variant: pending_.push_back(second); break;
        case NodeKind::Alias:
        case NodeKind::Enum:
        case NodeKind::Newtype:
        case NodeKind::Protocol:
        case NodeKind::Service:
        case NodeKind::Struct: pending_.append({second, third, fifth}); break;
        default: llvm::append_range(pending_, node.children);
        }
    }

    const CompilerDB& db_;
    Through through_;
    SmallVector<NodeId> pending_;
    /// The items of the module by name. A provide goes by that of its type.
    llvm::StringMap<SmallVector<NodeId, 1>> unvisited_;
};

/// The items that another module can use: those that are `pub`, and the provides for types of other modules.
SmallVector<NodeId> publicItemsOf(const CompilerDB& db, DeclId module) {
    DenseSet<StringRef> ownTypes;
    for (DeclId member : db[module].members)
        if (db[member].isDataType()) ownTypes.insert(db[member].name);
    return SmallVector<NodeId>(llvm::make_filter_range(db.syntaxOf(module).items, [&](NodeId item) {
        if (db[item].kind == NodeKind::Provide) return !ownTypes.contains(headOf(db, db[item].parts<4>()[3]));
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
    SmallVector<NodeId> pending(ArrayRef(db.syntaxOf(module).items));
    while (!pending.empty()) {
        NodeId id = pending.pop_back_val();
        if (!id) continue;
        const Node& node = db[id];
        if (node.kind == NodeKind::Bracket && namesOfCode.contains(headOf(db, id)))
            llvm::append_range(written, node.children.drop_front());
        for (NodeId field : db.tree.items(node.modifiers.isBlueprint ? node.parts<3>()[2] : NodeId())) {
            NodeId held = db[field].parts<2>()[1];
            if (held && (db.isLibrary(code) || db[held].kind != NodeKind::FunctionType)) written.push_back(held);
        }
        llvm::append_range(pending, node.children);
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

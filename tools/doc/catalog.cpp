#include "tools/doc/catalog.h"
#include "frontend/base/text.h"
#include "frontend/syntax/doc_comment.h"
#include "frontend/syntax/views.h"

namespace jade::driver::doc {
namespace {

/// The offset at which a declaration's body, value, members or refinements may begin.
uint32_t endOfHeader(const SyntaxTree& tree, NodeId declaration) {
    auto endOf = [&](NodeId part, NodeId fallback) { return tree[part ? part : fallback].range.end; };
    if (auto function = tree.tryAs<ast::Function>(declaration))
        return endOf(function->result, function->parameters.node);
    if (auto constant = tree.tryAs<ast::Constant>(declaration)) return endOf(constant->type, constant->name);
    if (auto field = tree.tryAs<ast::Field>(declaration)) return endOf(field->type, field->name);
    if (auto newtype = tree.tryAs<ast::Newtype>(declaration)) return endOf(newtype->parts.node, newtype->field);
    if (auto type = tree.tryAs<ast::TypeDeclaration>(declaration)) return tree[type->members.node].range.begin;
    if (auto provide = tree.tryAs<ast::Provide>(declaration)) return tree[provide->members.node].range.begin;
    return tree[declaration].range.end;
}

} // namespace

Catalog::Catalog(CompilerDB& db, ArrayRef<DeclId> documented, DeclId prelude) : db(db), prelude(prelude) {
    for (DeclId module : documented) modules.push_back({module, exportsOf(module)});
    for (const Module& module : modules) {
        for (auto [name, decl] : module.exports) {
            if (db[decl].kind == DeclKind::Module) continue;
            Item& item = items[decl];
            item.isInPrelude |= module.decl == prelude;
            // A program that passes on a library's item is not its home.
            auto rank = [&](DeclId home) {
                return std::tuple(db.decls.isLibrary(home) == (!db[decl].module || db.decls.isLibrary(decl)),
                                  home == db[decl].module, home != prelude);
            };
            if (item.home && rank(item.home) >= rank(module.decl)) continue;
            item.name = name;
            item.home = module.decl;
        }
    }
    for (DeclId decl : llvm::to_vector(llvm::make_first_range(items))) reachFrom(decl);
    // A provide can lead to further types, and those have provides.
    DenseSet<DeclId> placed;
    for (size_t known = 0; std::exchange(known, items.size()) != items.size();)
        for (DeclId id(0); id.index < db.decls.size(); ++id.index)
            if (db[id].kind == DeclKind::Provide && !placed.contains(id) && place(id)) placed.insert(id);
}

std::vector<Catalog::Export> Catalog::exportsOf(DeclId module) {
    std::vector<Export> exports;
    auto add = [&](StringRef name) {
        DeclId decl = db.names.lookup(module, name);
        if (decl && !db[decl].modifiers.isBroken && !isMarkedInternal(decl)) exports.push_back({name, decl});
    };
    for (NodeId id : db.modules.syntaxOf(module).items) {
        const Node& item = db[id];
        if (!item.modifiers.isPublic || item.kind == NodeKind::Provide || item.kind == NodeKind::Error) continue;
        if (item.kind == NodeKind::Import)
            llvm::for_each(db.tree.namesBoundBy(id), add);
        else
            add(db[ast::declaredName(db.tree, id)].text);
    }
    if (module == prelude)
        for (auto kind = uint32_t(TypeKind::Bool); kind <= uint32_t(TypeKind::F64); ++kind)
            add(builtinName(static_cast<TypeKind>(kind)));
    std::ranges::stable_sort(exports,
                             [](const Export& a, const Export& b) { return a.name.compare_insensitive(b.name) < 0; });
    return exports;
}

void Catalog::reachFrom(DeclId decl) {
    if (db[decl].kind == DeclKind::Builtin) return;
    // For the errors in its signature.
    db.signatures.typeOf(decl);
    forEachTypeName(db[decl].node, headerOf(decl), decl, [&](SourceRange /*name*/, DeclId named) {
        if (isInternalType(named)) return;
        if (db[named].modifiers.isPublic && items.try_emplace(named, Item{db[named].name}).second) reachFrom(named);
    });
    for (DeclId member : membersOf(decl)) reachFrom(member);
}

DeclId Catalog::ownerOf(DeclId provide) {
    TypeId subject = db.signatures.typeOf(provide);
    if (db[subject].isScalar()) return db.names.lookup(prelude, builtinName(db[subject].kind));
    if (db[subject].kind == TypeKind::Nominal) return db[subject].decl;
    if (db[subject].kind != TypeKind::Param) return {};
    // `provide[T: Integer] T` is for every type that has that bound.
    for (TypeId bound : db.signatures.boundsOf(db[subject].decl)) {
        DeclId protocol = db[bound].decl;
        bool saysMuch =
            !db.signatures.interfaceOf(provide) || protocol == db.items.integer || protocol == db.items.floating;
        if (saysMuch && protocol != db.items.copyable && items.contains(protocol)) return protocol;
    }
    return {};
}

bool Catalog::place(DeclId provide) {
    TypeId interface = db.signatures.interfaceOf(provide);
    DeclId owner = ownerOf(provide);
    if ((interface && !items.contains(db[interface].decl)) || (owner && !items.contains(owner))) return false;
    if (owner) items[owner].provides.push_back(provide);
    if (interface) items[db[interface].decl].providers.push_back(provide);
    if (!owner && !interface) {
        auto home = llvm::find_if(modules, [&](const Module& module) { return module.decl == db[provide].module; });
        if (home == modules.end())
            home = llvm::find_if(modules, [&](const Module& module) { return module.decl == prelude; });
        home->provides.push_back(provide);
    }
    reachFrom(provide);
    return true;
}

std::string Catalog::urlOf(DeclId decl) const {
    auto stemOf = [&](DeclId module) { return replaced(db[module].name, "::", "."); };
    if (llvm::any_of(modules, [&](const Module& module) { return module.decl == decl; })) return stemOf(decl) + ".html";
    auto found = items.find(decl);
    if (found == items.end()) return "";
    const Item& item = found->second;
    std::string stem = stemOf(item.home ? item.home : db[decl].module);
    return hasPage(decl) ? fmt::format("{}-{}.html", stem, item.name) : fmt::format("{}.html#{}", stem, item.name);
}

SmallVector<DeclId> Catalog::membersOf(DeclId decl) const {
    const Decl& owner = db[decl];
    // A newtype's declaration says it all, and a specialised blueprint has the fields of its base.
    if (!owner.node || db[owner.node].kind == NodeKind::Newtype || owner.isValue()) return {};
    return llvm::to_vector(llvm::make_filter_range(owner.members, [&](DeclId member) {
        const Decl& info = db[member];
        // The compiler adds some that no source has.
        return info.node && db[info.node].range && !info.modifiers.isPrivate &&
               db[info.node].kind > NodeKind::ImportedName && !isInternalMember(member);
    }));
}

bool Catalog::isMarkedInternal(DeclId decl) const {
    if (!db[decl].module || !db[decl].node || !db.decls.isLibrary(decl)) return false;
    return StringRef(docComment(db.sources, db[db[decl].node].range.begin)).ltrim().starts_with("Internal:");
}

bool Catalog::isInternalType(DeclId decl) const {
    bool isAtTop = db[decl].module && db[decl].parent == db[decl].module;
    return isAtTop && db.decls.isLibrary(decl) && db[decl].modifiers.isPublic && !items.contains(decl);
}

bool Catalog::isInternalMember(DeclId member) const {
    if (!db.decls.isLibrary(member) || db[member].kind == DeclKind::Variant) return false;
    if (isMarkedInternal(member)) return true;

    // The bounds of a function's type parameters do not count, since a caller meets those without naming them.
    SourceRange signature = headerOf(member);
    if (auto function = db.tree.tryAs<ast::Function>(db[member].node))
        signature.begin = db[function->parameters.node].range.begin;
    bool namesInternalType = false;
    forEachTypeName(db[member].node, signature, member,
                    [&](SourceRange /*name*/, DeclId named) { namesInternalType |= isInternalType(named); });
    return namesInternalType;
}

SourceRange Catalog::headerOf(DeclId decl) const {
    const Node& node = db[db[decl].node];
    SourceRange range{node.range.begin, endOfHeader(db.tree, db[decl].node)};
    StringRef text = db.sources.text(range).rtrim("= \t\r\n");
    range.end = range.begin + text.size();
    if (node.modifiers.isPublic) range.begin = range.end - text.drop_front(std::strlen("pub")).ltrim().size();
    return range;
}

void Catalog::forEachTypeName(NodeId node, SourceRange within, DeclId scope, Visit visit) const {
    if (!node || db[node].range.begin >= within.end || db[node].range.end <= within.begin) return;
    const Node& syntax = db[node];
    auto visitPart = [&](NodeId part) { forEachTypeName(part, within, scope, visit); };
    switch (syntax.kind) {
    case NodeKind::Name:
    case NodeKind::Path: {
        auto path = db.tree.tryAs<ast::Path>(node);
        StringRef first = db[path ? path->segments.front() : node].text;
        DeclId named = first == "Self" ? DeclId() : db.names.lookup(scope, first);
        if (named && path) named = db.names.resolve(node, scope);
        if (named && (!db[named].isValue() || db[named].modifiers.isTypefn)) visit(syntax.range, named);
        return;
    }
    // Expressions may be of any length, and hold no types to speak of.
    case NodeKind::Meta:
    case NodeKind::Binary:
    case NodeKind::Profile: return;
    case NodeKind::Member: return visitPart(db.tree.as<ast::Member>(node).base);
    case NodeKind::Labeled: return visitPart(db.tree.as<ast::Labeled>(node).value);
    case NodeKind::Parameter:
    case NodeKind::Constant:
    case NodeKind::Field: return visitPart(ast::declaredType(db.tree, node));
    default:
        for (NodeId part : db.tree.childrenOf(node))
            if (part != ast::declaredName(db.tree, node)) visitPart(part);
    }
}

} // namespace jade::driver::doc

// Enters declarations into the table, and reads their parts from the syntax.

#include "frontend/db/compiler_db.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

std::optional<DeclKind> kindDeclaredBy(NodeKind kind) {
    switch (kind) {
    case NodeKind::Struct: return DeclKind::Struct;
    case NodeKind::Newtype: return DeclKind::Newtype;
    case NodeKind::Enum: return DeclKind::Enum;
    case NodeKind::Tag: return DeclKind::Tag;
    case NodeKind::Variant: return DeclKind::Variant;
    case NodeKind::Alias: return DeclKind::Alias;
    case NodeKind::Protocol: return DeclKind::Protocol;
    case NodeKind::Service: return DeclKind::Service;
    case NodeKind::Provide: return DeclKind::Provide;
    case NodeKind::Function: return DeclKind::Function;
    case NodeKind::Constant: return DeclKind::Constant;
    case NodeKind::Field: return DeclKind::Field;
    case NodeKind::Parameter: return DeclKind::Parameter;
    default: return std::nullopt;
    }
}

/// The nodes that become the members of a declaration.
ast::Nodes membersIn(const SyntaxTree& tree, NodeId node) {
    if (auto function = tree.tryAs<ast::Function>(node)) return function->parameters;
    if (auto type = tree.tryAs<ast::TypeDeclaration>(node)) return type->members;
    if (auto variant = tree.tryAs<ast::Variant>(node)) return variant->fields;
    if (auto provide = tree.tryAs<ast::Provide>(node)) return provide->members;
    return {};
}

/// Where messages point for a declaration that has no name.
SourceRange placeOfUnnamed(const SyntaxTree& tree, NodeId node) {
    auto provide = tree.tryAs<ast::Provide>(node);
    if (!provide) return tree[node].range;
    return tree[provide->interface ? provide->interface : provide->subject].range;
}

} // namespace

Declarations::Declarations(CompilerDB& db) : db_(db) {
    for (auto kind = uint32_t(TypeKind::Error); kind <= uint32_t(TypeKind::F64); ++kind)
        decls_.add({.kind = DeclKind::Builtin, .name = builtinName(static_cast<TypeKind>(kind)), .index = kind});
    markBroken(Broken);
}

DeclId Declarations::addModule(StringRef path) {
    DeclId id = decls_.add({.name = db_.tree.strings().save(path)});
    return decls_[id].module = id;
}

DeclId Declarations::declare(NodeId node, DeclId parent) {
    std::optional<DeclKind> kind = kindDeclaredBy(db_[node].kind);
    if (!kind) return {};

    NodeId name = ast::declaredName(db_.tree, node);
    DeclId id = decls_.add({.kind = *kind,
                            .modifiers = db_[node].modifiers,
                            .name = name ? db_[name].text : "",
                            .range = name ? db_[name].range : placeOfUnnamed(db_.tree, node),
                            .node = node,
                            .parent = parent,
                            .module = decls_[parent].module,
                            .index = static_cast<uint32_t>(decls_[parent].members.size()),
                            .generics = decls_[parent].generics});
    Decl& decl = decls_[id];
    decls_[parent].members.push_back(id);
    if (decls_[parent].kind == DeclKind::Newtype) decl.name = "value";
    if (!decl.name.empty()) {
        // Two items of one name are reported when the module's names are bound, together with its imports.
        auto [entry, isNew] = membersByName_.try_emplace({parent, decl.name}, id);
        if (!isNew && parent != decl.module) reportDuplicate(decl.name, decl.range, decls_[entry->second].range);
    }

    if (decl.isInterface())
        decl.generics.push_back(
            decls_.add({.kind = DeclKind::Generic, .name = "Self", .parent = id, .module = decl.module}));
    declareGenerics(id, ast::genericsOf(db_.tree, node));
    for (NodeId member : membersIn(db_.tree, node)) declare(member, id);
    return id;
}

void Declarations::declareGenerics(DeclId owner, ArrayRef<NodeId> generics) {
    Decl& decl = decls_[owner];
    for (NodeId node : generics) {
        auto generic = db_.tree.tryAs<ast::Generic>(node);
        if (!generic) continue;
        const Node& name = db_[generic->name];
        for (DeclId other : decl.generics)
            if (decls_[other].name == name.text) reportDuplicate(name.text, name.range, decls_[other].range);
        decl.generics.push_back(decls_.add({.kind = DeclKind::Generic,
                                            .modifiers = generic->modifiers,
                                            .name = name.text,
                                            .range = name.range,
                                            .node = node,
                                            .parent = owner,
                                            .module = decl.module,
                                            .index = static_cast<uint32_t>(decl.generics.size())}));
    }
}

DeclId Declarations::addMember(DeclId owner, Decl member) {
    member.parent = owner;
    member.index = decls_[owner].members.size();
    member.generics = decls_[owner].generics;
    DeclId id = decls_.add(std::move(member));
    decls_[owner].members.push_back(id);
    if (decls_[id].name.empty() || decls_[id].kind == DeclKind::Override) return id;
    auto [entry, isNew] = membersByName_.try_emplace({owner, decls_[id].name}, id);
    if (!isNew) reportDuplicate(decls_[id].name, decls_[id].range, decls_[entry->second].range);
    return id;
}

DeclId Declarations::addEnum(StringRef name, DeclId module, ArrayRef<std::pair<StringRef, Payload>> variants) {
    NodeId nothing = db_.tree.add({NodeKind::Group});
    DeclId id = decls_.add({.kind = DeclKind::Enum, .name = name, .node = nothing, .parent = module, .module = module});
    for (const auto& [variantName, payload] : variants) {
        DeclId variant =
            addMember(id, {.kind = DeclKind::Variant, .name = variantName, .node = nothing, .module = module});
        for (auto [fieldName, type] : payload) {
            DeclId field =
                addMember(variant, {.kind = DeclKind::Field, .name = fieldName, .node = nothing, .module = module});
            db_.signatures.setType(field, type);
        }
    }
    return id;
}

void Declarations::turnIntoBlueprint(DeclId newtype) {
    Decl& decl = decls_[newtype];
    DeclId wrapped = decl.members[0];
    markBroken(wrapped);
    membersByName_.erase({newtype, decls_[wrapped].name});
    decl.members.clear();
    decl.kind = DeclKind::Struct;
    decl.modifiers.isBlueprint = true;
}

void Declarations::reportDuplicate(StringRef name, SourceRange second, SourceRange first) {
    if (second.begin < first.begin) std::swap(first, second);
    db_.report(Diag::DuplicateName, second, name).label(first, "first declared here").note("JDL has no overloading");
}

SmallVector<StringRef> Declarations::memberNames(DeclId owner) const {
    return llvm::to_vector(llvm::map_range(decls_[owner].members, [&](DeclId member) { return decls_[member].name; }));
}

bool Declarations::hasSelf(DeclId function) const {
    const Decl& decl = decls_[function];
    return decl.kind == DeclKind::Function && !decl.members.empty() && decls_[decl.members[0]].name == "self";
}

bool Declarations::hasTypeParameters(DeclId decl) const {
    return llvm::any_of(decls_[decl].generics, [&](DeclId generic) { return !decls_[generic].modifiers.isRow; });
}

NodeId Declarations::definitionOf(DeclId decl) const {
    const SyntaxTree& tree = db_.tree;
    NodeId node = decls_[decl].node;
    if (decls_[decl].kind == DeclKind::Thunk) return node;
    if (auto function = tree.tryAs<ast::Function>(node)) return function->body;
    if (auto parameter = tree.tryAs<ast::Parameter>(node)) return parameter->defaultValue;
    if (auto field = tree.tryAs<ast::Field>(node)) return field->defaultValue;
    if (auto constant = tree.tryAs<ast::Constant>(node)) return constant->value;
    if (auto generic = tree.tryAs<ast::Generic>(node)) return generic->defaultType;
    if (auto alias = tree.tryAs<ast::Alias>(node)) return alias->target;
    if (auto setting = tree.tryAs<ast::Assign>(node)) return setting->value;
    return {};
}

ArrayRef<NodeId> Declarations::refinementsOf(DeclId decl) const {
    const Decl& info = decls_[decl];
    // A function that its refinements wrap has an inner copy of itself, with the same syntax, which they do not refine.
    bool isInnerCopy = info.kind == DeclKind::Function && decls_[info.parent].kind == DeclKind::Function;
    if (isInnerCopy || info.kind == DeclKind::Thunk) return {};
    return ast::refinementsOf(db_.tree, info.node);
}

StringRef Declarations::describe(DeclId decl) const {
    switch (decls_[decl].kind) {
    case DeclKind::Module: return "module";
    case DeclKind::Enum: return "enum";
    case DeclKind::Tag: return "tag";
    case DeclKind::Variant: return "variant";
    case DeclKind::Protocol: return "protocol";
    case DeclKind::Service: return "service";
    case DeclKind::Function: return decls_[decl].modifiers.isTypefn ? "typefn" : "function";
    case DeclKind::Constant: return "constant";
    case DeclKind::Field: return "field";
    case DeclKind::Parameter: return "parameter";
    default: return decls_[decl].modifiers.isRow ? "row" : decls_[decl].modifiers.isBlueprint ? "blueprint" : "type";
    }
}

} // namespace jade

// Enters the declarations of a module.

#include "frontend/db/compiler_db.h"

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

} // namespace

void CompilerDB::declareItems(DeclId id) {
    Module& module = modules_[id];
    for (NodeId item : module.syntax.items) {
        auto kind = kindDeclaredBy(tree[item].kind);
        if (!kind) continue;
        DeclId member = declare(*kind, item, id);
        const Decl& decl = decls_[member];
        if (decl.kind == DeclKind::Provide) unindexed_.push_back(member);
        if (decl.kind == DeclKind::Newtype) uncomposed_.insert(newNewtypes_.emplace_back(member));
        if (decl.modifiers.isBlueprint) addExplicitList(member);
        bind(id, decl.name, {.decl = member, .range = decl.range, .isPublic = decl.modifiers.isPublic});
    }
}

void CompilerDB::bind(DeclId module, StringRef name, Binding binding) {
    if (name.empty()) return;
    auto [entry, isNew] = modules_[module].names.try_emplace(name, binding);
    // The library imports some modules only for their provides, and those may share a name with anything.
    if (!isNew && !(isLibrary(module) && binding.isImport && !binding.origin))
        reportDuplicate(name, binding.range, entry->second.range);
}

void CompilerDB::reportDuplicate(StringRef name, SourceRange second, SourceRange first) {
    if (second.begin < first.begin) std::swap(first, second);
    report(Diag::DuplicateName, second, name).label(first, "first declared here").note("JDL has no overloading");
}

DeclId CompilerDB::declare(DeclKind kind, NodeId node, DeclId parent) {
    auto [name, second, third] = tree[node].parts<3>();
    bool isNamed = name && kind != DeclKind::Provide;
    DeclId id = decls_.add({.kind = kind,
                            .modifiers = tree[node].modifiers,
                            .name = isNamed ? tree[name].text : "",
                            .range = tree[name ? name : node].range,
                            .node = node,
                            .parent = parent,
                            .module = decls_[parent].module,
                            .index = static_cast<uint32_t>(decls_[parent].members.size()),
                            .generics = decls_[parent].generics});
    Decl& decl = decls_[id];
    decls_[parent].members.push_back(id);
    if (decls_[parent].kind == DeclKind::Newtype) decl.name = "value";
    if (kind == DeclKind::Provide && !name) decl.range = tree[tree[node].children[3]].range;
    if (!decl.name.empty()) {
        auto [entry, isNew] = membersByName_.try_emplace({parent, decl.name}, id);
        if (!isNew && parent != decl.module) reportDuplicate(decl.name, decl.range, decls_[entry->second].range);
    }

    if (kind == DeclKind::Variant) declareMembers(id, second);
    if (kind == DeclKind::Variant || kind >= DeclKind::Constant) return id;
    if (decl.isInterface())
        decl.generics.push_back(
            decls_.add({.kind = DeclKind::Generic, .name = "Self", .parent = id, .module = decl.module}));
    declareGenerics(id, second);
    if (kind != DeclKind::Alias) declareMembers(id, third);
    return id;
}

void CompilerDB::declareGenerics(DeclId owner, NodeId group) {
    Decl& decl = decls_[owner];
    for (NodeId node : tree.items(group)) {
        if (tree[node].kind != NodeKind::Generic) continue;
        const Node& name = tree[tree[node].children[0]];
        for (DeclId other : decl.generics)
            if (decls_[other].name == name.text) reportDuplicate(name.text, name.range, decls_[other].range);
        decl.generics.push_back(decls_.add({.kind = DeclKind::Generic,
                                            .modifiers = tree[node].modifiers,
                                            .name = name.text,
                                            .range = name.range,
                                            .node = node,
                                            .parent = owner,
                                            .module = decl.module,
                                            .index = static_cast<uint32_t>(decl.generics.size())}));
    }
}

void CompilerDB::declareMembers(DeclId owner, NodeId group) {
    for (NodeId node : tree.items(group))
        if (auto kind = kindDeclaredBy(tree[node].kind)) declare(*kind, node, owner);
}

} // namespace jade

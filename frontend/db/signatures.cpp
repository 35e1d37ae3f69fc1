// The types and bounds of declarations.

#include "frontend/base/limits.h"
#include "frontend/check/body.h"
#include "frontend/db/compiler_db.h"
#include "support/check.h"

namespace jade {

TypeId CompilerDB::typeOf(DeclId decl) {
    auto [entry, isNew] = typesOfDecls_.try_emplace(decl);
    if (!isNew && entry->second) return entry->second;
    if (!isNew) {
        reportCycle(decl);
        if (decls_[decl].kind != DeclKind::Function) return Types::Error;
        // Whoever asks about a function goes on to take its type apart.
        return types.function(TypeList(decls_[decl].members.size(), Types::Error), Types::Error, Types::EmptyRow);
    }
    if (typesInProgress_.size() >= limits::Nesting && decls_[decl].kind == DeclKind::Alias) {
        // What is left of a chain of aliases may be too long as well.
        if (diagnostics.errorCount() == 0) report(Diag::NestedTooDeeply, decls_[decl].range, limits::Nesting);
        return entry->second = Types::Error;
    }
    typesInProgress_.push_back(decl);
    TypeId type = decls_[decl].modifiers.isBroken ? Types::Error : computeType(decl);
    JADE_CHECK(typesInProgress_.back() == decl, "the types of declarations are finished innermost first");
    JADE_CHECK(!types[type].hasVariables, "no unknown of a solver gets into the type of a declaration");
    typesInProgress_.pop_back();
    return typesOfDecls_[decl] = type;
}

void CompilerDB::reportCycle(DeclId id) {
    const Decl& decl = decls_[id];
    Diagnostic& error = report(Diag::Cycle, decl.range, decl.name.empty() ? "Self" : decl.name);
    for (DeclId step : llvm::make_range(llvm::find(typesInProgress_, id) + 1, typesInProgress_.end()))
        error.label(decls_[step].range, "by way of this");
    if (decl.kind == DeclKind::Alias) error.fix("declare a struct or an enum; those may be recursive");
}

TypeList CompilerDB::ownArguments(DeclId decl) {
    return TypeList(llvm::map_range(decls_[decl].generics, [&](DeclId generic) { return typeOf(generic); }));
}

bool CompilerDB::hasTypeParameters(DeclId decl) const {
    return llvm::any_of(decls_[decl].generics, [&](DeclId generic) { return !decls_[generic].modifiers.isRow; });
}

TypeId CompilerDB::computeType(DeclId id) {
    const Decl& decl = decls_[id];
    auto part = [&](size_t position) { return tree[decl.node].children[position]; };
    switch (decl.kind) {
    case DeclKind::Module: return Types::Error;
    case DeclKind::Builtin: return TypeId(decl.index);
    case DeclKind::Generic: return types.intern({.kind = TypeKind::Param, .decl = id, .number = decl.index});
    case DeclKind::Struct:
    case DeclKind::Newtype:
    case DeclKind::Enum:
    case DeclKind::Tag: return types.nominal(id, ownArguments(id));
    case DeclKind::Protocol:
    case DeclKind::Service: return types.nominal(id, ArrayRef(ownArguments(id)).drop_front());
    case DeclKind::Variant:
        if (decls_[decl.parent].kind == DeclKind::Enum) return typeOf(decl.parent);
        return types.intern({.kind = TypeKind::TagCase, .decl = id});
    case DeclKind::Alias: return decl.modifiers.isRow ? resolveRow(part(2), id) : resolveType(part(2), id);
    case DeclKind::Provide: {
        // A protocol without `self` is provided with no subject.
        TypeId subject = part(0) ? TypeId() : resolveAnyType(part(3), id);
        return subject && is(subject, DeclKind::Protocol) ? Types::Unit : resolveType(part(3), id);
    }
    case DeclKind::Function: return computeSignature(id);
    case DeclKind::Parameter: return computeParameterType(id);
    case DeclKind::Field:
        return decls_[decl.parent].modifiers.isBlueprint ? computeBlueprintField(id) : resolveType(part(1), id);
    case DeclKind::Override: return typeOf(decl.parent);
    case DeclKind::Thunk: {
        const Body& body = bodyOf(id);
        if (body.isChecked) return body[Body::Outermost].type;
        // Its own check has led here, as by a search among the provides when it stands in the head of one.
        reportCycle(id);
        return types.function({}, Types::Error, Types::EmptyRow);
    }
    case DeclKind::Constant: return part(1) ? resolveType(part(1), id) : bodyOf(id).resultType;
    }
    return Types::Error;
}

TypeId CompilerDB::computeSignature(DeclId id) {
    const Decl& decl = decls_[id];
    NodeId row = tree[decl.node].children[3];
    NodeId result = tree[decl.node].children[4];
    TypeList parameters(llvm::map_range(decl.members, [&](DeclId parameter) { return typeOf(parameter); }));
    // The row of `main` is learnt from its body: the root services that it uses.
    TypeId needs = decl.modifiers.isTypefn ? meta.row() : id == mainFunction() ? Types::EmptyRow : resolveRow(row, id);
    return types.function(parameters, result ? resolveType(result, id) : Types::Unit, needs);
}

TypeId CompilerDB::computeParameterType(DeclId id) {
    const Decl& decl = decls_[id];
    NodeId written = tree[decl.node].children[1];
    TypeId type = Types::Error;
    if (decl.name == "self") {
        DeclKind owner = decls_[decls_[decl.parent].parent].kind;
        if (decl.index == 0 && !written && (owner == DeclKind::Provide || owner == DeclKind::Protocol))
            type = typeOf(lookup(id, "Self"));
        else
            report(Diag::MisplacedSelf, decl.range)
                .note("{}", owner == DeclKind::Service ? "an operation has none; its handler's method does"
                                                       : "it has no written type");
    } else if (written) {
        type = resolveType(written, id);
    } else {
        report(Diag::MissingParameterType, decl.range, decl.name).fix("write `{}: Type`", decl.name);
    }
    return decl.modifiers.isInout ? types.make(TypeKind::Inout, type) : type;
}

bool CompilerDB::hasSelf(DeclId function) const {
    const Decl& decl = decls_[function];
    return decl.kind == DeclKind::Function && !decl.members.empty() && decls_[decl.members[0]].name == "self";
}

ArrayRef<NodeId> CompilerDB::refinementsOf(DeclId decl) const {
    const Decl& info = decls_[decl];
    bool hasPlace = info.isDataType() || info.isInterface() || info.kind == DeclKind::Tag ||
                    info.kind == DeclKind::Field ||
                    (info.kind == DeclKind::Function && decls_[info.parent].kind != DeclKind::Function);
    size_t position = info.kind == DeclKind::Function ? 6 : 3;
    return hasPlace && position < tree[info.node].children.size() ? tree.items(tree[info.node].children[position])
                                                                  : ArrayRef<NodeId>();
}

NodeId CompilerDB::definitionOf(DeclId decl) const {
    if (decls_[decl].kind == DeclKind::Thunk) return decls_[decl].node;
    if (decls_[decl].kind == DeclKind::Override) return tree[decls_[decl].node].children[1];
    ArrayRef<NodeId> parts = tree[decls_[decl].node].children;
    size_t position = decls_[decl].kind == DeclKind::Function ? 5 : 2;
    return position < parts.size() ? parts[position] : NodeId();
}

TypeList CompilerDB::fieldTypes(TypeId type, unsigned variant) {
    TypeList fields = uncheckedFieldTypes(type, variant);
    if (reportIfEndless(type)) llvm::fill(fields, Types::Error);
    return fields;
}

TypeList CompilerDB::uncheckedFieldTypes(TypeId type, unsigned variant) {
    const Type& info = types[type];
    if (info.kind != TypeKind::Nominal) return TypeList(info.args);
    const Decl& decl = decls_[info.decl];
    JADE_CHECK(decl.kind != DeclKind::Enum || variant < decl.members.size(),
               "an enum has the variant that is asked for");
    const Decl& owner = decl.kind == DeclKind::Enum ? decls_[decl.members[variant]] : decl;
    return TypeList(
        llvm::map_range(owner.members, [&](DeclId field) { return types.substitute(typeOf(field), info.args); }));
}

StringRef CompilerDB::fieldName(TypeId type, size_t field, unsigned variant) const {
    const Type& info = types[type];
    if (info.kind != TypeKind::Nominal) return field < info.names.size() ? info.names[field] : "";
    const Decl& decl = decls_[info.decl];
    return decls_[(decl.kind == DeclKind::Enum ? decls_[decl.members[variant]] : decl).members[field]].name;
}

TypeId CompilerDB::interfaceOf(DeclId provide) {
    if (auto known = interfaces_.find(provide); known != interfaces_.end()) return known->second;
    auto [written, generics, members, subject] = tree[decls_[provide].node].parts<4>();
    TypeId self = typeOf(provide);
    bool hasNoSubject = !written && self == Types::Unit && tree[subject].kind != NodeKind::Tuple;
    if (hasNoSubject && is(resolveAnyType(subject, provide), DeclKind::Protocol)) written = subject;
    TypeId interface =
        written && !decls_[provide].modifiers.isBroken ? resolveInterface(written, provide, self) : TypeId();
    if (interface && is(interface, DeclKind::Protocol))
        interface = withInferredRows(interface, provide,
                                     tree[written].kind == NodeKind::Bracket ? tree[written].children.size() - 1 : 0);
    return interfaces_[provide] = interface;
}

/// A row argument that a provide leaves out is what its functions list beyond what the protocol's do.
TypeId CompilerDB::withInferredRows(TypeId interface, DeclId provide, size_t written) {
    const Decl& protocol = decls_[types[interface].decl];
    TypeList args = types.withSubject(typeOf(provide), interface);
    for (DeclId generic : llvm::drop_begin(protocol.generics, written + 1)) {
        if (!decls_[generic].modifiers.isRow) continue;
        TypeList entries;
        for (DeclId member : decls_[provide].members) {
            DeclId requirement = memberNamed(types[interface].decl, decls_[member].name);
            if (!requirement || types[typeOf(member)].kind != TypeKind::Function ||
                types[typeOf(requirement)].kind != TypeKind::Function)
                continue;
            TypeId allowed = types[typeOf(requirement)].row();
            if (!types.mentions(allowed, typeOf(generic))) continue;
            for (TypeId entry : types[types[typeOf(member)].row()].args)
                if (types[entry].kind != TypeKind::Throw && !llvm::is_contained(entries, entry) &&
                    !llvm::is_contained(types[types.substitute(allowed, args)].args, entry))
                    entries.push_back(entry);
        }
        args[decls_[generic].index] = types.row(entries);
    }
    return types.nominal(types[interface].decl, ArrayRef(args).drop_front());
}

ArrayRef<TypeId> CompilerDB::boundsOf(DeclId generic) {
    if (auto known = bounds_.find(generic); known != bounds_.end()) return known->second;
    TypeList bounds = computeBounds(generic);
    return bounds_[generic] = std::move(bounds);
}

TypeList CompilerDB::computeBounds(DeclId id) {
    const Decl& decl = decls_[id];
    if (!decl.node) return decls_[decl.parent].kind == DeclKind::Protocol ? TypeList{typeOf(decl.parent)} : TypeList();
    TypeList bounds;
    bool needsCopying = !decl.modifiers.isRow && !decl.modifiers.isPhantom;
    for (NodeId node : tree.items(tree[decl.node].children[1])) {
        const Node& syntax = tree[node];
        if (decl.modifiers.isRow) {
            if (syntax.text == "Sync") bounds.push_back(typeOf(items.sync));
            if (syntax.text == "Sync" || syntax.text == "Send" || syntax.text == "Plain")
                bounds.push_back(typeOf(syntax.text == "Plain" ? items.plain : items.send));
            else
                report(Diag::InvalidBound, syntax.range, "a row's only bounds are `Sync`, `Send` and `Plain`");
        } else if (syntax.op == Tok::Question) {
            TypeId relaxed = resolveInterface(syntax.children[0], decl.parent, typeOf(id));
            if (relaxed != Types::Error && !is(relaxed, items.copyable))
                report(Diag::InvalidBound, syntax.range, "only `Copyable` can be waived with `?`");
            needsCopying = false;
        } else if (TypeId bound = resolveBound(node, id); is(bound, DeclKind::Tag)) {
            bounds.push_back(bound);
            needsCopying = false;
        } else {
            bounds.push_back(bound);
        }
    }
    if (decl.modifiers.isReified) bounds.push_back(typeOf(items.reified));
    if (needsCopying) bounds.insert(bounds.begin(), typeOf(items.copyable));
    return bounds;
}

TypeList CompilerDB::withRequirements(TypeId protocol, TypeId self) {
    constexpr size_t Plenty = 1000;
    TypeList all{protocol};
    for (size_t next = 0; next < all.size() && next < Plenty; ++next) {
        if (!is(all[next], DeclKind::Protocol)) continue;
        const Type& info = types[all[next]];
        const Decl& decl = decls_[info.decl];
        TypeList args = types.withSubject(self, all[next]);
        for (NodeId node : tree.items(tree[decl.node].children[4])) {
            TypeId required = types.substitute(resolveInterface(node, info.decl, typeOf(decl.generics[0])), args);
            if (!is(required, DeclKind::Protocol)) {
                if (required != Types::Error)
                    report(Diag::InvalidBound, tree[node].range, "a protocol can require only protocols");
            } else if (is(required, types[protocol].decl) || types[required].isTooLarge()) {
                report(Diag::Cycle, tree[node].range, decls_[types[required].decl].name);
            } else if (!llvm::is_contained(all, required)) {
                all.push_back(required);
            }
        }
    }
    return all;
}

TypeList CompilerDB::assumedProtocols(TypeId type) {
    const Type& info = types[type];
    if (info.kind == TypeKind::Dyn) return withRequirements(info.args[0], type);
    TypeList all;
    if (info.kind != TypeKind::Param) return all;
    for (TypeId bound : boundsOf(info.decl))
        for (TypeId protocol : withRequirements(bound, type))
            if (!llvm::is_contained(all, protocol)) all.push_back(protocol);
    // A default method may copy `self`. `checkDefaultFor` keeps one that does from a type that is not Copyable.
    if (!decls_[info.decl].node) all.push_back(typeOf(items.copyable));
    return all;
}

} // namespace jade

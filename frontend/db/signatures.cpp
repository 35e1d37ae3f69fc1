// Computes the types and bounds of declarations from their syntax, and reports cycles among them.

#include "frontend/base/limits.h"
#include "frontend/check/body.h"
#include "frontend/db/compiler_db.h"
#include "frontend/syntax/views.h"
#include "support/check.h"

namespace jade {

TypeId Signatures::typeOf(DeclId decl) {
    auto [entry, isNew] = types_.try_emplace(decl);
    if (!isNew && entry->second) return entry->second;
    if (!isNew) {
        reportCycle(decl);
        if (db_[decl].kind != DeclKind::Function) return Types::Error;
        // Callers take the type of a function apart, so it needs the right shape even after an error.
        return db_.types.function(TypeList(db_[decl].members.size(), Types::Error), Types::Error, Types::EmptyRow);
    }
    if (inProgress_.size() >= limits::Nesting && db_[decl].kind == DeclKind::Alias) {
        // The rest of this chain of aliases may pass the limit again, and one error is enough.
        if (db_.diagnostics.errorCount() == 0) db_.report(Diag::NestedTooDeeply, db_[decl].range, limits::Nesting);
        return entry->second = Types::Error;
    }
    inProgress_.push_back(decl);
    TypeId type = db_[decl].modifiers.isBroken ? Types::Error : computeType(decl);
    JADE_CHECK(inProgress_.back() == decl, "the types of declarations are finished innermost first");
    JADE_CHECK(!db_[type].hasVariables, "no unknown of a solver gets into the type of a declaration");
    inProgress_.pop_back();
    return types_[decl] = type;
}

TypeId Signatures::guardAgainstCycle(DeclId decl, llvm::function_ref<TypeId()> compute) {
    if (llvm::is_contained(inProgress_, decl)) {
        reportCycle(decl);
        return {};
    }
    inProgress_.push_back(decl);
    TypeId type = compute();
    inProgress_.pop_back();
    return type;
}

void Signatures::reportCycle(DeclId id) {
    const Decl& decl = db_[id];
    Diagnostic& error = db_.report(Diag::Cycle, decl.range, decl.name.empty() ? "Self" : decl.name);
    for (DeclId step : llvm::make_range(llvm::find(inProgress_, id) + 1, inProgress_.end()))
        error.label(db_[step].range, "by way of this");
    if (decl.kind == DeclKind::Alias) error.fix("declare a struct or an enum; those may be recursive");
}

TypeList Signatures::ownArguments(DeclId decl) {
    return TypeList(llvm::map_range(db_[decl].generics, [&](DeclId generic) { return typeOf(generic); }));
}

TypeId Signatures::computeType(DeclId id) {
    const Decl& decl = db_[id];
    TypeResolver& resolver = db_.typeResolver;
    switch (decl.kind) {
    case DeclKind::Module: return Types::Error;
    case DeclKind::Builtin: return TypeId(decl.index);
    case DeclKind::Generic: return db_.types.intern({.kind = TypeKind::Param, .decl = id, .number = decl.index});
    case DeclKind::Struct:
    case DeclKind::Newtype:
    case DeclKind::Enum:
    case DeclKind::Tag: return db_.types.nominal(id, ownArguments(id));
    case DeclKind::Protocol:
    case DeclKind::Service: return db_.types.nominal(id, ArrayRef(ownArguments(id)).drop_front());
    case DeclKind::Variant:
        if (db_[decl.parent].kind == DeclKind::Enum) return typeOf(decl.parent);
        return db_.types.intern({.kind = TypeKind::TagCase, .decl = id});
    case DeclKind::Alias: {
        NodeId target = db_.decls.definitionOf(id);
        return decl.modifiers.isRow ? resolver.resolveRow(target, id) : resolver.resolveType(target, id);
    }
    case DeclKind::Provide: {
        // `provide Protocol { ... }` has no subject, and `()` stands in. It is for a protocol that has no `self`.
        auto provide = db_.tree.as<ast::Provide>(decl.node);
        if (!provide.interface && db_.is(resolver.resolveAnyType(provide.subject, id), DeclKind::Protocol))
            return Types::Unit;
        return resolver.resolveType(provide.subject, id);
    }
    case DeclKind::Function: return computeSignature(id);
    case DeclKind::Parameter: return computeParameterType(id);
    case DeclKind::Field:
        if (db_[decl.parent].modifiers.isBlueprint) return db_.blueprints.computeFieldType(id);
        return resolver.resolveType(db_.tree.as<ast::Field>(decl.node).type, id);
    case DeclKind::Override: return typeOf(decl.parent);
    case DeclKind::Thunk: {
        const Body& body = db_.bodies.of(id);
        if (body.isChecked) return body[Body::Outermost].type;
        // The check of the thunk needs the thunk's own type, as when it stands in the header of a provide and searches
        // the provides.
        reportCycle(id);
        return db_.types.function({}, Types::Error, Types::EmptyRow);
    }
    case DeclKind::Constant: {
        NodeId written = db_.tree.as<ast::Constant>(decl.node).type;
        return written ? resolver.resolveType(written, id) : db_.bodies.of(id).resultType;
    }
    }
    return Types::Error;
}

TypeId Signatures::computeSignature(DeclId id) {
    const Decl& decl = db_[id];
    auto syntax = db_.tree.as<ast::Function>(decl.node);
    TypeList parameters(llvm::map_range(decl.members, [&](DeclId parameter) { return typeOf(parameter); }));

    // The row of `main` stays empty until its body is checked. Then it holds the root services that `main` uses.
    TypeId row = Types::EmptyRow;
    if (decl.modifiers.isTypefn)
        row = db_.meta.row();
    else if (id != db_.modules.mainFunction())
        row = db_.typeResolver.resolveRow(syntax.row, id);

    TypeId result = syntax.result ? db_.typeResolver.resolveType(syntax.result, id) : Types::Unit;
    return db_.types.function(parameters, result, row);
}

TypeId Signatures::computeParameterType(DeclId id) {
    const Decl& decl = db_[id];
    NodeId written = db_.tree.as<ast::Parameter>(decl.node).type;
    TypeId type = Types::Error;
    if (decl.name == "self") {
        DeclKind owner = db_[db_[decl.parent].parent].kind;
        if (decl.index == 0 && !written && (owner == DeclKind::Provide || owner == DeclKind::Protocol))
            type = typeOf(db_.names.lookup(id, "Self"));
        else
            db_.report(Diag::MisplacedSelf, decl.range)
                .note("{}", owner == DeclKind::Service ? "an operation has none; its handler's method does"
                                                       : "it has no written type");
    } else if (written) {
        type = db_.typeResolver.resolveType(written, id);
    } else {
        db_.report(Diag::MissingParameterType, decl.range, decl.name).fix("write `{}: Type`", decl.name);
    }
    return decl.modifiers.isInout ? db_.types.make(TypeKind::Inout, type) : type;
}

TypeList Signatures::fieldTypes(TypeId type, unsigned variant) {
    TypeList fields = uncheckedFieldTypes(type, variant);
    if (reportIfEndless(type)) llvm::fill(fields, Types::Error);
    return fields;
}

TypeList Signatures::uncheckedFieldTypes(TypeId type, unsigned variant) {
    const Type& info = db_[type];
    if (info.kind != TypeKind::Nominal) return TypeList(info.args);
    const Decl& decl = db_[info.decl];
    JADE_CHECK(decl.kind != DeclKind::Enum || variant < decl.members.size(),
               "an enum has the variant that is asked for");
    const Decl& owner = decl.kind == DeclKind::Enum ? db_[decl.members[variant]] : decl;
    return TypeList(
        llvm::map_range(owner.members, [&](DeclId field) { return db_.types.substitute(typeOf(field), info.args); }));
}

StringRef Signatures::fieldName(TypeId type, size_t field, unsigned variant) const {
    const Type& info = db_[type];
    if (info.kind != TypeKind::Nominal) return field < info.names.size() ? info.names[field] : "";
    const Decl& decl = db_[info.decl];
    return db_[(decl.kind == DeclKind::Enum ? db_[decl.members[variant]] : decl).members[field]].name;
}

TypeId Signatures::interfaceOf(DeclId provide) {
    if (auto known = interfaces_.find(provide); known != interfaces_.end()) return known->second;
    auto syntax = db_.tree.as<ast::Provide>(db_[provide].node);
    NodeId written = syntax.interface;
    NodeId subject = syntax.subject;
    TypeId self = typeOf(provide);
    bool hasNoSubject = !written && self == Types::Unit && db_[subject].kind != NodeKind::Tuple;
    if (hasNoSubject && db_.is(db_.typeResolver.resolveAnyType(subject, provide), DeclKind::Protocol))
        written = subject;
    TypeId interface = written && !db_[provide].modifiers.isBroken
                           ? db_.typeResolver.resolveInterface(written, provide, self)
                           : TypeId();
    if (interface && db_.is(interface, DeclKind::Protocol))
        interface = withInferredRows(interface, provide, ast::splitBracket(db_.tree, written).arguments.size());
    return interfaces_[provide] = interface;
}

/// Fills in the row arguments of a protocol after the `written` ones. Each becomes the services that the provide's
/// functions list, and that the protocol's functions do not. The row of an `Iterator` takes errors too.
TypeId Signatures::withInferredRows(TypeId interface, DeclId provide, size_t written) {
    const Decl& protocol = db_[db_[interface].decl];
    TypeList args = db_.types.withSubject(typeOf(provide), interface);
    for (DeclId generic : llvm::drop_begin(protocol.generics, written + 1)) {
        if (!db_[generic].modifiers.isRow) continue;
        TypeList entries;
        for (DeclId member : db_[provide].members) {
            DeclId requirement = db_.decls.memberNamed(db_[interface].decl, db_[member].name);
            if (!requirement || db_[typeOf(member)].kind != TypeKind::Function ||
                db_[typeOf(requirement)].kind != TypeKind::Function)
                continue;
            TypeId allowed = db_[typeOf(requirement)].row();
            if (!db_.types.mentions(allowed, typeOf(generic))) continue;
            for (TypeId entry : db_[db_[typeOf(member)].row()].args)
                if ((db_[entry].kind != TypeKind::Throw || db_.is(interface, db_.items.iterator)) &&
                    !llvm::is_contained(entries, entry) &&
                    !llvm::is_contained(db_[db_.types.substitute(allowed, args)].args, entry))
                    entries.push_back(entry);
        }
        args[db_[generic].index] = db_.types.row(entries);
    }
    return db_.types.nominal(db_[interface].decl, ArrayRef(args).drop_front());
}

ArrayRef<TypeId> Signatures::boundsOf(DeclId generic) {
    if (auto known = bounds_.find(generic); known != bounds_.end()) return known->second;
    TypeList bounds = computeBounds(generic);
    return bounds_[generic] = std::move(bounds);
}

TypeList Signatures::computeBounds(DeclId id) {
    const Decl& decl = db_[id];
    // Only the `Self` of a protocol or service has no syntax.
    if (!decl.node) return db_[decl.parent].kind == DeclKind::Protocol ? TypeList{typeOf(decl.parent)} : TypeList();
    TypeList bounds;
    bool needsCopying = !decl.modifiers.isRow && !decl.modifiers.isPhantom;
    for (NodeId node : db_.tree.as<ast::Generic>(decl.node).bounds) {
        const Node& syntax = db_[node];
        if (decl.modifiers.isRow) {
            if (syntax.text == "Sync") bounds.push_back(typeOf(db_.items.sync));
            if (syntax.text == "Sync" || syntax.text == "Send" || syntax.text == "Plain")
                bounds.push_back(typeOf(syntax.text == "Plain" ? db_.items.plain : db_.items.send));
            else
                db_.report(Diag::InvalidBound, syntax.range, "a row's only bounds are `Sync`, `Send` and `Plain`");
        } else if (syntax.op == Tok::Question) {
            TypeId relaxed =
                db_.typeResolver.resolveInterface(db_.tree.as<ast::Unary>(node).operand, decl.parent, typeOf(id));
            if (relaxed != Types::Error && !db_.is(relaxed, db_.items.copyable))
                db_.report(Diag::InvalidBound, syntax.range, "only `Copyable` can be waived with `?`");
            needsCopying = false;
        } else if (TypeId bound = db_.typeResolver.resolveBound(node, id); db_.is(bound, DeclKind::Tag)) {
            bounds.push_back(bound);
            needsCopying = false;
        } else {
            bounds.push_back(bound);
        }
    }
    if (decl.modifiers.isReified) bounds.push_back(typeOf(db_.items.reified));
    if (needsCopying) bounds.insert(bounds.begin(), typeOf(db_.items.copyable));
    return bounds;
}

TypeList Signatures::withRequirements(TypeId protocol, TypeId self) {
    // Requirements with ever new arguments could go on without end.
    constexpr size_t MostProtocols = 1000;
    TypeList all{protocol};
    for (size_t next = 0; next < all.size() && next < MostProtocols; ++next) {
        if (!db_.is(all[next], DeclKind::Protocol)) continue;
        const Type& info = db_[all[next]];
        const Decl& decl = db_[info.decl];
        TypeList args = db_.types.withSubject(self, all[next]);
        for (NodeId node : db_.tree.as<ast::Protocol>(decl.node).required) {
            TypeId required = db_.types.substitute(
                db_.typeResolver.resolveInterface(node, info.decl, typeOf(decl.generics[0])), args);
            if (!db_.is(required, DeclKind::Protocol)) {
                if (required != Types::Error)
                    db_.report(Diag::InvalidBound, db_[node].range, "a protocol can require only protocols");
            } else if (db_.is(required, db_[protocol].decl) || db_[required].isTooLarge()) {
                db_.report(Diag::Cycle, db_[node].range, db_[db_[required].decl].name);
            } else if (!llvm::is_contained(all, required)) {
                all.push_back(required);
            }
        }
    }
    return all;
}

TypeList Signatures::assumedProtocols(TypeId type) {
    const Type& info = db_[type];
    if (info.kind == TypeKind::Dyn) return withRequirements(info.args[0], type);
    TypeList all;
    if (info.kind != TypeKind::Param) return all;
    for (TypeId bound : boundsOf(info.decl))
        for (TypeId protocol : withRequirements(bound, type))
            if (!llvm::is_contained(all, protocol)) all.push_back(protocol);
    // `Self` counts as Copyable, so a default method may copy `self`. `checkDefaultFor` refuses such a method for a
    // type that is not Copyable.
    if (!db_[info.decl].node) all.push_back(typeOf(db_.items.copyable));
    return all;
}

} // namespace jade

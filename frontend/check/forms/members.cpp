// What follows a dot. See members.h.

#include "frontend/check/forms/members.h"

#include "frontend/check/blueprints/slots.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/function_values.h"
#include "frontend/check/forms/names.h"
#include "frontend/check/forms/unknown_members.h"
#include "frontend/check/inference/templates.h"
#include "frontend/check/meta_code/meta_control.h"
#include "frontend/check/meta_code/reflection.h"
#include "frontend/db/packages.h"
#include "frontend/syntax/views.h"

namespace jade {

ExprId checkMember(BodyChecker& checker, NodeId node, TypeId expected) {
    CompilerDB& db = checker.db;
    auto syntax = db.tree.as<ast::Member>(node);
    NodeId name = syntax.name;
    SourceRange range = checker.rangeOf(node);
    if (auto owner = entityOf(checker, syntax.base); owner && !db[owner->decl].isValue()) {
        auto member = staticMember(checker, *owner, name, range);
        if (!member) return checker.error(range);
        Instance instance = instantiate(checker, *member, {}, range);
        bool isStaticGetter = db[member->decl].modifiers.isGetter && !db.decls.hasSelf(member->decl);
        return isStaticGetter ? buildCall(checker, instance, {}, range, expected)
                              : declarationAsValue(checker, instance, range, expected);
    }

    ExprId value = checker.check(syntax.base);
    TypeId type = revealForMember(checker, value, db[name].text, checker.rangeOf(syntax.base));
    if (type == Types::Error || db[name].kind == NodeKind::Error) return checker.error(range);
    if (ExprId field = checkField(checker, value, name, range)) return field;
    auto member = findMember(checker, type, db[name].text, checker.rangeOf(name));
    if (!member) {
        reportUnknownMember(checker, type, name, "field");
        return checker.error(range);
    }
    const Decl& decl = db[member->decl];
    if (decl.modifiers.isGetter && db.decls.hasSelf(member->decl))
        return buildCall(checker, instantiate(checker, *member, {}, range), {{.checked = value, .isImplicit = true}},
                         range, expected);
    if (db.decls.hasSelf(member->decl))
        db.report(Diag::MethodNotCalled, checker.rangeOf(name), decl.name)
            .fix("write `{}(...)`", decl.name)
            .replaceWith(decl.name.str() + "()");
    else
        db.report(Diag::StaticOnValue, checker.rangeOf(name), decl.name)
            .fix("write `{}.{}`", checker.solver.show(type), decl.name);
    return checker.error(range);
}

ExprId checkField(BodyChecker& checker, ExprId base, NodeId name, SourceRange range) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    TypeId type = checker.typeOf(base);
    const Type& info = db[type];
    StringRef word = db[name].text;
    if (ExprId member = checkRunningMember(checker, base, word, range)) {
        db.names.mention(checker.rangeOf(name), db.decls.memberNamed(checker.shape(info.args[0]).decl, word));
        return member;
    }

    uint32_t index = 0;
    TypeId fieldType;
    TypeId declared = Types::Unit;
    if (info.kind == TypeKind::Tuple || info.kind == TypeKind::Record) {
        if (info.kind == TypeKind::Record)
            index = llvm::find(info.names, word) - info.names.begin();
        else if (word.getAsInteger(10, index))
            return {};
        if (index >= info.args.size()) return {};
        fieldType = info.args[index];
    } else {
        DeclId field = db.is(type, DeclKind::Struct) || db.is(type, DeclKind::Newtype)
                           ? db.decls.memberNamed(info.decl, word)
                           : DeclId();
        if (!field) return {};
        // A private field may share its name with a method or getter that shows it.
        if (!db.decls.isVisible(field, checker.decl) && !checker.solver.findMembers(type, word, checker.decl).empty())
            return {};
        requireVisible(checker, field, checker.rangeOf(name));
        index = db[db.names.mention(checker.rangeOf(name), field)].index;
        declared = db.signatures.typeOf(field);
        fieldType = checker.solver.computed(checker.types.substitute(declared, info.args));
    }

    // A field of a compile-time value is one too.
    if (const auto* constant = body[base].tryAs<KnownExpr>(); constant && db[constant->value].parts.size() > index)
        return buildKnownValue(checker, db[constant->value].parts[index], range);
    ExprId id = body.add(fieldType, range, FieldExpr{base, index});
    if (!info.decl) db.mentions.add({.range = checker.rangeOf(name), .body = &body, .expr = id});
    return adaptRowOrder(checker, id, declared, info.args, RowDirection::FromGeneric);
}

ExprId buildFieldAt(BodyChecker& checker, ExprId base, uint32_t index, SourceRange range) {
    TypeId type = checker.solver.computed(
        checker.db.signatures.fieldTypes(checker.solver.resolve(revealType(checker, base, range)))[index]);
    return checker.body.add(type, range, FieldExpr{base, index});
}

std::optional<Instance> findMember(BodyChecker& checker, TypeId type, StringRef name, SourceRange range) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    auto found = solver.findMembers(type, name, checker.decl);
    if (!solver.realArguments.empty() && (found.empty() || !found[0].isUsable))
        found = solver.findMembers(solver.real(type), name, checker.decl);
    if (found.size() > 1) {
        solver.defaultLiterals(type);
        found = solver.findMembers(type, name, checker.decl);
        if (found.empty()) found = solver.findMembers(solver.real(type), name, checker.decl);
    }
    if (found.empty()) return std::nullopt;
    if (found.size() > 1) reportAmbiguousMember(checker, type, found, range);
    DeclId member = found[0].decl;
    if (db.mentions.areKept && db.sources.text(range) == name) db.names.mention(range, member);
    requireVisible(checker, member, range);
    if (NodeId dropMethod = db.policies.of(solver.shallow(type)).dropMethod;
        dropMethod && db[dropMethod].text == name && isInSamePackage(db, member, checker.shape(type).decl))
        db.report(Diag::DropCalledByHand, range, name).fix("write `drop(value)` to end the value early");
    return solver.instantiateMember(type, found[0], range);
}

std::optional<Instance> staticMember(BodyChecker& checker, const Entity& owner, NodeId name, SourceRange range) {
    CompilerDB& db = checker.db;
    StringRef word = db[name].text;
    TypeId type = ownerOfMember(checker, typeNamedBy(checker, owner, range), word);
    if (type == Types::Error || db[name].kind == NodeKind::Error) return std::nullopt;
    const Type& info = db[type];
    db.mentions.offers.areStatic |= db.mentions.isCursor(word);
    if (db.is(type, DeclKind::Tag)) {
        db.report(Diag::WrongKind, range, "a value", "tag", db.sources.text(range))
            .note("a tag exists only as a type argument");
        return std::nullopt;
    }
    bool isInterface = info.kind == TypeKind::Nominal && db[info.decl].isInterface();
    if (DeclId member = isInterface || db.is(type, DeclKind::Enum) ? db.decls.memberNamed(info.decl, word) : DeclId()) {
        Instance instance{db.names.mention(checker.rangeOf(name), member), TypeList(info.args)};
        if (!isInterface) return instance;
        // With no `Self` in a function's signature, the provide without a subject is meant.
        instance.args.insert(instance.args.begin(),
                             db.is(type, DeclKind::Service) ? Types::Unit : checker.fresh(range));
        if (auto* self = checker.solver.unknown(instance.args[0])) self->fallback = Types::Unit;
        return instance;
    }
    auto member = isInterface ? std::nullopt : findMember(checker, type, word, checker.rangeOf(name));
    // Only a type's own members need the right to use the type. Any generic code gets those of a protocol from a bound.
    DeclId holder = member ? db[member->decl].parent : DeclId();
    bool isInherent = holder && db[holder].kind == DeclKind::Provide && !db.signatures.interfaceOf(holder);
    if (isInherent && !mayUseType(checker, owner, type, range)) return std::nullopt;
    if (!member)
        reportUnknownMember(checker, type, name,
                            db.is(type, DeclKind::Service) ? "operation"
                            : db.is(type, DeclKind::Enum)  ? "variant"
                                                           : "member");
    return member;
}

void requireVisible(BodyChecker& checker, DeclId member, SourceRange range) {
    CompilerDB& db = checker.db;
    if (!db.decls.isVisible(member, checker.decl))
        db.report(Diag::Private, range, db[member].name, db[db[member].module].name);
}

} // namespace jade

// Names that stand for descriptors. See descriptors.h.

#include "frontend/check/meta_code/descriptors.h"

#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/names.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/meta_code/refinements.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

DeclId findFieldOrMember(BodyChecker& checker, TypeId type, StringRef name) {
    if (DeclId field = checker.db.decls.memberNamed(checker.db[type].decl, name)) return field;
    auto found = checker.solver.findMembers(type, name, checker.decl);
    return found.empty() ? DeclId() : found[0].decl;
}

/// A function or a field stands for its descriptor only where that descriptor is expected.
ExprId describeMember(BodyChecker& checker, DeclId member, TypeId wanted, NodeId node) {
    CompilerDB& db = checker.db;
    if (!member || !wanted || db.meta.descriptorFor(member) != wanted) return {};
    db.names.mention(checker.rangeOf(ast::lastName(db.tree, ast::splitBracket(db.tree, node).head)), member);
    return descriptorValue(checker, wanted, db.meta.numbering.of(member), checker.rangeOf(node));
}

/// In a refinement of a type or of its field, a bare name may mean a member of that type.
ExprId describeMemberOfSubject(BodyChecker& checker, NodeId name, TypeId wanted) {
    CompilerDB& db = checker.db;
    DeclId owner = checker.refinement.subject;
    if (owner && db[owner].kind == DeclKind::Field) owner = db[owner].parent;
    if (!wanted || !owner || !db[owner].isDataType() || checker.scopes.lookup(db[name].text)) return {};
    return describeMember(checker, findFieldOrMember(checker, db.signatures.typeOf(owner), db[name].text), wanted,
                          name);
}

/// A type with parameters in it gets its number only in each specialisation, from `typeIdOf`.
ExprId describeType(BodyChecker& checker, TypeId type, TypeId wanted, SourceRange range) {
    CompilerDB& db = checker.db;
    type = checker.solver.real(type);
    if (db[type].hasError) return checker.error(range);
    TypeId descriptor = db.meta.descriptorFor(type, wanted);
    if (!db[type].hasParams) return descriptorValue(checker, descriptor, db.meta.numbering.of(type), range);
    ExprId id = buildCall(checker, {db.library.item(LibraryItem::TypeIdOf), {type}}, {}, range);
    return buildCall(checker, {db.meta.describer(descriptor)}, {{.checked = id}}, range);
}

/// The descriptor for a name, a path or `name[...]`. `wanted` is the expected type if that is a descriptor, and
/// otherwise absent.
ExprId describeEntity(BodyChecker& checker, NodeId node, TypeId expected, TypeId wanted) {
    CompilerDB& db = checker.db;
    const Node& syntax = db[node];

    auto entity = entityOf(checker, node, expected);
    if (!entity) return {};
    const Decl& decl = db[entity->decl];
    if (decl.modifiers.isBroken) return checker.error(syntax.range);
    if (decl.kind == DeclKind::Protocol ||
        (decl.kind == DeclKind::Service && wanted != db.library.type(LibraryItem::TypeDescriptor)))
        return descriptorValue(checker, db.meta.descriptorFor(entity->decl), db.meta.numbering.of(entity->decl),
                               syntax.range);
    if (decl.kind == DeclKind::Service)
        return describeType(checker, db.typeResolver.resolveInterface(node, checker.decl, Types::Unit), wanted,
                            syntax.range);
    bool isAppliedTypefn = decl.modifiers.isTypefn && !entity->typeArguments.empty();
    if (decl.kind == DeclKind::Function && !isAppliedTypefn) return describeMember(checker, entity->decl, wanted, node);
    bool isConstructor =
        decl.kind == DeclKind::Newtype && expected && checker.shape(expected).kind == TypeKind::Function;
    if ((decl.isValue() && !isAppliedTypefn) || isConstructor || decl.kind == DeclKind::Module) return {};
    if (decl.isDataType() && !decl.generics.empty() && entity->typeArguments.empty() && syntax.text != "Self") {
        TypeId own = db.signatures.typeOf(entity->decl);
        return descriptorValue(checker, db.meta.descriptorFor(own, wanted), db.meta.numbering.of(own), syntax.range);
    }
    return describeType(checker, checker.resolveType(node), wanted, syntax.range);
}

} // namespace

ExprId checkDescriptor(BodyChecker& checker, NodeId node, TypeId expected) {
    CompilerDB& db = checker.db;
    const Node& syntax = db[node];
    TypeId wanted = expected && db.meta.isDescriptor(checker.solver.shallow(expected))
                        ? checker.solver.shallow(expected)
                        : TypeId();
    switch (syntax.kind) {
    case NodeKind::List:
    case NodeKind::Tuple:
    case NodeKind::Record:
        if (wanted != db.library.type(LibraryItem::TypeDescriptor)) return {};
        [[fallthrough]];
    case NodeKind::FunctionType:
    case NodeKind::DynType:
    case NodeKind::Refined: return describeType(checker, checker.resolveType(node), wanted, syntax.range);
    case NodeKind::Member: {
        auto member = db.tree.as<ast::Member>(node);
        auto owner = wanted ? entityOf(checker, member.base) : std::nullopt;
        if (!owner || !db[owner->decl].isDataType()) return {};
        return describeMember(
            checker, findFieldOrMember(checker, db.signatures.typeOf(owner->decl), db[member.name].text), wanted, node);
    }
    case NodeKind::Name:
        if (ExprId own = describeMemberOfSubject(checker, node, wanted)) return own;
        break;
    case NodeKind::Path:
    case NodeKind::Bracket: break;
    default: return {};
    }
    return describeEntity(checker, node, expected, wanted);
}

ExprId descriptorValue(BodyChecker& checker, TypeId descriptor, int64_t id, SourceRange range) {
    return buildCall(checker, {checker.db.meta.describer(descriptor)},
                     {{.checked = checker.number(Types::I64, id, range)}}, range);
}

} // namespace jade

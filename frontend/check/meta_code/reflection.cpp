// The form `base.[descriptor]`. See reflection.h.

#include "frontend/check/meta_code/reflection.h"

#include "frontend/check/blueprints/construction.h"
#include "frontend/check/blueprints/slots.h"
#include "frontend/check/forms/blocks.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/members.h"
#include "frontend/check/forms/names.h"
#include "frontend/check/forms/patterns.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/inference/unknowns.h"
#include "frontend/check/meta_code/argument_tuples.h"
#include "frontend/check/meta_code/meta_control.h"
#include "frontend/meta/access.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// What a descriptor after `.[` points to in some type: a variant, or one field of a variant. A struct counts as the
/// variant 0.
struct DescribedPart {
    unsigned variant = 0;
    std::optional<unsigned> field;
};

/// Evaluates a descriptor, and finds its part of a type. The descriptor of a field of another type finds the tuple's
/// item at that position, or the field of that name. Absent after an error.
std::optional<DescribedPart> findDescribedPart(BodyChecker& checker, TypeId type, NodeId descriptor) {
    CompilerDB& db = checker.db;
    ValueId described = evaluateNow(checker, descriptor, {});
    if (!described) return std::nullopt;
    auto numberIn = [&](ValueId value, StringRef field) { return unsigned(db[db.values.fieldOf(value, field)].bits); };
    bool isField = db[described].type == db.library.type(LibraryItem::FieldInfo);
    if (!isField && db[described].type != db.library.type(LibraryItem::VariantInfo)) {
        db.report(Diag::TypeMismatch, checker.rangeOf(descriptor), "a `FieldInfo` or `VariantInfo`",
                  fmt::format("`{}`", db.printer.show(db[described].type)));
        return std::nullopt;
    }

    TypeId ownerType = db.meta.describedBy(db.values.fieldOf(described, "owner"));
    const Type& owner = db[ownerType ? ownerType : Types::Error];
    const Type& info = db[type];
    unsigned index = numberIn(described, "index");
    StringRef name = db[db.values.fieldOf(described, "name")].bytes;
    if (info.kind == TypeKind::Nominal && info.decl == owner.decl) {
        DescribedPart part = isField ? DescribedPart{numberIn(described, "variant"), index} : DescribedPart{index};
        size_t variantCount = db.is(type, DeclKind::Enum) ? db[info.decl].members.size() : 1;
        if (part.variant < variantCount && (!isField || index < db.signatures.fieldTypes(type, part.variant).size()))
            return part;
    }

    bool hasFields = info.kind == TypeKind::Tuple || info.kind == TypeKind::Record || db.is(type, DeclKind::Struct);
    if (hasFields && !isField && owner.kind == info.kind && info.kind != TypeKind::Nominal) return DescribedPart{};
    for (unsigned field = 0; hasFields && isField && field < db.signatures.fieldTypes(type).size(); ++field)
        if (info.kind == TypeKind::Tuple ? field == index : db.signatures.fieldName(type, field) == name)
            return DescribedPart{0, field};
    db.report(Diag::UnknownMember, checker.rangeOf(descriptor), checker.solver.show(type),
              isField ? "field" : "variant", name);
    return std::nullopt;
}

/// `value.[variant]` says whether the value is that variant.
ExprId buildVariantTest(BodyChecker& checker, ExprId value, TypeId type, unsigned variant, SourceRange range) {
    Body& body = checker.body;
    if (!checker.db.is(type, DeclKind::Enum))
        return checker.block({value, checker.number(Types::Bool, 1, range)}, true, range);
    VariantPattern pattern{variant};
    for (TypeId field : checker.db.signatures.fieldTypes(type, variant))
        pattern.fields.push_back(body.add(field, range, AnyPattern{}));
    ExprId test = body.add(Types::Bool, range, TestExpr{body.add(type, range, std::move(pattern)), value});
    IfExpr::Branch matched{test, checker.number(Types::Bool, 1, range)};
    return body.add(Types::Bool, range, IfExpr{{matched}, checker.number(Types::Bool, 0, range)});
}

/// The declaration of a described field. Absent for the field of a tuple or a record.
DeclId declarationOfField(BodyChecker& checker, TypeId type, const DescribedPart& part) {
    CompilerDB& db = checker.db;
    const Type& info = db[type];
    if (info.kind != TypeKind::Nominal) return {};
    DeclId owner = db.is(type, DeclKind::Enum) ? db[info.decl].members[part.variant] : info.decl;
    return db[owner].members[*part.field];
}

/// `Type.[field]` is the default of that field.
ExprId checkDescribedDefault(BodyChecker& checker, TypeId type, const DescribedPart& part, TypeId fieldType,
                             SourceRange range) {
    CompilerDB& db = checker.db;
    DeclId field = declarationOfField(checker, type, part);
    if (!field || !db.decls.definitionOf(field) || db.blueprints.isBlueprint(type)) {
        db.report(Diag::UnknownMember, range, db.printer.show(type), "default for the field",
                  db.signatures.fieldName(type, *part.field, part.variant))
            .fix("ask `hasDefault` first");
        return checker.error(range);
    }
    // The default could be a value of an internal type of the library, and so give away all that this type can do.
    if (db.decls.isLibrary(field) && !access::requireArgument(db, fieldType, checker.decl, range))
        return checker.error(range);
    if (!access::requireDefault(db, type, part.variant, fieldType, checker.decl, range)) return checker.error(range);
    return checker.body.add(fieldType, range, EvaluateExpr{{field, TypeList(db[type].args)}});
}

/// Builds a variant from a tuple of its fields: `{ val (a, b) = tuple; Variant(a, b) }`. A tuple literal needs no
/// binding.
ExprId buildVariantFromTuple(BodyChecker& checker, TypeId type, unsigned variant, ExprId given, TypeId tuple,
                             SourceRange range) {
    Body& body = checker.body;
    if (const auto* literal = body[given].tryAs<AggregateExpr>())
        return body.add(type, range, AggregateExpr{literal->fields, variant});
    FieldsPattern parts;
    ExprList values;
    for (TypeId field : checker.db[tuple].args) {
        VariableId variable = checker.scopes.declareHidden(field, range);
        parts.fields.push_back(bindingPattern(checker, variable));
        values.push_back(checker.scopes.use(variable, range));
    }
    ExprId binding = body.add(Types::Unit, range, BindExpr{body.add(tuple, range, std::move(parts)), given});
    return checker.block({binding, body.add(type, range, AggregateExpr{inSlotOrder(values), variant})}, true, range);
}

/// The type that the base of a `.[...]` names. Absent if the base is a value.
TypeId typeBeforeDescriptor(BodyChecker& checker, NodeId member) {
    CompilerDB& db = checker.db;
    NodeId base = db.tree.as<ast::MetaMember>(member).base;
    if (auto paren = db.tree.tryAs<ast::Paren>(base)) base = paren->inner;
    auto entity = entityOf(checker, base);
    if (!entity || (db[entity->decl].isValue() && !db[entity->decl].modifiers.isTypefn)) return {};
    return checker.resolveType(base);
}

/// Checks `Type.[variant](fields)`, where `written` is the type and `fields` a tuple. Without fields, that node is
/// absent.
ExprId checkConstruction(BodyChecker& checker, TypeId written, NodeId descriptor, NodeId fields, SourceRange range) {
    CompilerDB& db = checker.db;
    TypeId type = checker.solver.real(written);
    auto part = type == Types::Error ? std::nullopt : findDescribedPart(checker, type, descriptor);
    if (!part) return checker.error(range);
    // For the library, `B.[field](spec)` is the field's default, computed from the other fields of `spec`.
    if (db.blueprints.isBlueprint(type) && part->field && fields && db.decls.isLibrary(checker.decl)) {
        VariableId spec = checker.scopes.declareHidden(type, range);
        ExprId binding = bindVariable(checker, spec, checker.checkAs(fields, type));
        auto sibling = [&](DeclId named) {
            return buildFieldAt(checker, checker.scopes.use(spec, range), db[named].index, range);
        };
        return checker.block(
            {binding, buildDefaultOf(checker, db[db[type].decl].members[*part->field], type, sibling, range)}, true,
            range);
    }
    if (db.blueprints.isBlueprint(type)) {
        db.report(Diag::WrongKind, range, "a struct or enum", "blueprint", db.printer.show(type))
            .fix("write `{} {{ ... }}`", db.printer.show(type));
        return checker.error(range);
    }
    if (part->field) {
        db.report(Diag::TypeMismatch, checker.rangeOf(descriptor), "a `VariantInfo`", "a `FieldInfo`");
        return checker.error(range);
    }
    if (!access::requireConstruction(db, type, part->variant, checker.decl, range)) return checker.error(range);

    TypeId tuple = checker.types.make(TypeKind::Tuple, db.signatures.fieldTypes(type, part->variant));
    ExprId given = fields ? checker.checkAs(fields, tuple) : checker.coerce(checker.unit(range), tuple);
    return buildVariantFromTuple(checker, written, part->variant, given, tuple, range);
}

/// The `base` of `base.[descriptor]`, which is either a type or a value.
struct Base {
    TypeId named;
    ExprId value;
};

Base checkBase(BodyChecker& checker, NodeId member) {
    if (TypeId named = typeBeforeDescriptor(checker, member)) return {.named = named};
    return {.value = checker.check(checker.db.tree.as<ast::MetaMember>(member).base)};
}

/// Checks `base.[descriptor]`, where the descriptor is that of a field or a variant.
ExprId checkDescribedMember(BodyChecker& checker, NodeId node, Base base) {
    CompilerDB& db = checker.db;
    auto syntax = db.tree.as<ast::MetaMember>(node);
    SourceRange range = syntax.range;
    auto [named, value] = base;
    // Reflection reveals the real type, and with it those of the fields.
    TypeId type = checker.solver.real(
        named ? named : checker.unknowns.requireKnown(checker.typeOf(value), checker.rangeOf(syntax.base)));
    if (value) checker.body[value].type = type;

    // A running instance takes the descriptors of its blueprint's fields.
    if (value && db.is(type, LibraryItem::Running)) {
        ValueId described =
            evaluateNow(checker, syntax.descriptor, {.expected = db.library.type(LibraryItem::FieldInfo)});
        if (!described) return checker.error(range);
        if (ExprId member = checkRunningMember(checker, value, db[db.values.fieldOf(described, "name")].bytes, range))
            return member;
    }

    auto part = type == Types::Error ? std::nullopt : findDescribedPart(checker, type, syntax.descriptor);
    if (!part) return checker.error(range);
    if (!part->field)
        return named ? checkConstruction(checker, named, syntax.descriptor, {}, range)
                     : buildVariantTest(checker, value, type, part->variant, range);

    TypeId fieldType = db.signatures.fieldTypes(type, part->variant)[*part->field];
    DeclId field = declarationOfField(checker, type, *part);
    if (field && !access::requireReach(db, db[type].decl, field, checker.decl, range)) return checker.error(range);
    if (named) return checkDescribedDefault(checker, type, *part, fieldType, range);
    return checker.body.add(fieldType, range, FieldExpr{value, *part->field, part->variant});
}

} // namespace

bool mayUseType(BodyChecker& checker, const Entity& written, TypeId type, SourceRange range) {
    CompilerDB& db = checker.db;
    // A type parameter or an alias may stand for a hidden type. A type's own name has passed the rules of visibility.
    bool isIndirect = db[written.decl].kind == DeclKind::Generic || db[written.decl].kind == DeclKind::Alias;
    return !isIndirect || access::requireArgument(db, type, checker.decl, range);
}

ExprId checkMetaMember(BodyChecker& checker, NodeId node) {
    if (checker.isGeneric()) return postponeToSpecialisation(checker, node);
    return checkDescribedMember(checker, node, checkBase(checker, node));
}

ExprId checkMetaCall(BodyChecker& checker, NodeId node) {
    if (checker.isGeneric()) return postponeToSpecialisation(checker, node);
    auto syntax = checker.db.tree.as<ast::Call>(node);
    Base base = checkBase(checker, syntax.callee);
    TypeId type = checker.solver.exposed(base.named ? base.named : checker.typeOf(base.value));
    if (checker.db[type].kind == TypeKind::Function)
        return base.named ? checkFunctionOverTuple(checker, type, syntax)
                          : checkCallWithTuple(checker, base.value, syntax);
    if (base.value)
        return callValue(checker, checkDescribedMember(checker, syntax.callee, base),
                         writtenArguments(syntax.arguments), syntax.range);

    if (!hasArgumentCount(checker, syntax, 1, "that is a tuple of its fields, as `meta for` makes one"))
        return checker.error(syntax.range);
    return checkConstruction(checker, base.named, checker.db.tree.as<ast::MetaMember>(syntax.callee).descriptor,
                             syntax.arguments.front(), syntax.range);
}

} // namespace jade

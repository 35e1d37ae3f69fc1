// Literals of all kinds. See literals.h.

#include "frontend/check/forms/literals.h"

#include "frontend/base/text.h"
#include "frontend/check/blueprints/construction.h"
#include "frontend/check/forms/arguments.h"
#include "frontend/check/forms/arrays.h"
#include "frontend/check/forms/blocks.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/names.h"
#include "frontend/check/forms/struct_update.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/inference/unknowns.h"
#include "frontend/check/meta_code/meta_control.h"
#include "frontend/check/meta_code/reflection.h"
#include "frontend/syntax/views.h"

namespace jade {

ExprId checkLiteral(BodyChecker& checker, NodeId node, bool isNegated, SourceRange range) {
    const Node& syntax = checker.db[node];
    switch (syntax.op) {
    case Tok::String: return checker.text(syntax.text, range);
    case Tok::ByteString: {
        ListExpr bytes;
        for (uint8_t byte : syntax.text.bytes()) bytes.items.push_back(checker.number(Types::U8, byte, range));
        return checker.body.add(checker.db.library.listOf(Types::U8), range, std::move(bytes));
    }
    case Tok::True:
    case Tok::False: return checker.number(Types::Bool, syntax.op == Tok::True ? 1 : 0, range);
    case Tok::Char: return checker.number(Types::Char, firstCharacter(syntax.text), range);
    case Tok::Byte: return checker.number(Types::U8, firstCharacter(syntax.text), range);
    default: break;
    }
    // `finishNumber` reads the value once the type is known.
    TypeId type =
        checker.solver.fresh(syntax.op == Tok::Float ? Solver::Unknown::Float : Solver::Unknown::Integer, range);
    return checker.body.add(type, range, NumberExpr{.digits = syntax.text, .isNegated = isNegated});
}

ExprId checkTuple(BodyChecker& checker, NodeId node, TypeId expected) {
    auto tuple = checker.db.tree.as<ast::Tuple>(node);
    bool isGuided = expected && checker.shape(expected).kind == TypeKind::Tuple &&
                    checker.shape(expected).args.size() == tuple.items.size();
    TypeList parts;
    ExprList items;
    for (auto [position, item] : llvm::enumerate(tuple.items)) {
        parts.push_back(isGuided ? checker.shape(expected).args[position] : checker.fresh(checker.rangeOf(item)));
        items.push_back(checker.checkAs(item, parts.back()));
    }
    return checker.body.add(checker.types.make(TypeKind::Tuple, checker.solver.resolveAll(parts)), tuple.range,
                            AggregateExpr{inSlotOrder(items)});
}

ExprId checkList(BodyChecker& checker, NodeId node, TypeId expected) {
    CompilerDB& db = checker.db;
    auto syntax = db.tree.as<ast::List>(node);
    bool isGuided = expected && db.library.hasItems(checker.solver.exposed(expected));
    TypeId element = isGuided ? checker.shape(expected).args[0] : checker.fresh(syntax.range);
    ListExpr list;
    for (NodeId item : syntax.items) list.items.push_back(checker.checkAs(item, element));
    if (isGuided && db.is(checker.solver.exposed(expected), db.items.array))
        return buildArray(checker, std::move(list), checker.solver.exposed(expected), syntax.range);
    return checker.body.add(db.library.listOf(element), syntax.range, std::move(list));
}

ExprId checkRecord(BodyChecker& checker, NodeId node, TypeId expected) {
    CompilerDB& db = checker.db;
    AggregateExpr record;
    SmallVector<std::pair<StringRef, TypeId>> fields;
    for (NodeId field : db.tree.as<ast::Record>(node).fields) {
        auto labeled = db.tree.as<ast::Labeled>(field);
        StringRef name = db[labeled.label].text;
        if (llvm::is_contained(llvm::make_first_range(fields), name)) {
            db.report(Diag::GivenTwice, checker.rangeOf(labeled.label), "field", name);
            continue;
        }
        ArrayRef<StringRef> names = expected ? checker.shape(expected).names : ArrayRef<StringRef>();
        const auto* match = llvm::find(names, name);
        fields.emplace_back(name, match != names.end() ? checker.shape(expected).args[match - names.begin()]
                                                       : checker.fresh(checker.rangeOf(labeled.value)));
        record.fields.push_back({checker.checkAs(labeled.value, fields.back().second)});
    }

    // The type of a record has its fields sorted by name.
    TypeId type = checker.types.record(fields);
    ArrayRef<StringRef> sorted = db[type].names;
    for (auto [bound, field] : llvm::zip(record.fields, fields))
        bound.slot = llvm::lower_bound(sorted, field.first) - sorted.begin();
    return checker.body.add(type, checker.rangeOf(node), std::move(record));
}

ExprId checkStructLiteral(BodyChecker& checker, NodeId node, TypeId expected) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    auto syntax = db.tree.as<ast::StructLiteral>(node);
    NodeId name = syntax.type;
    Arguments fields = writtenArguments(syntax.fields);
    auto entity = entityOf(checker, name);
    TypeId type =
        entity && !db[entity->decl].isValue() ? typeNamedBy(checker, *entity, checker.rangeOf(name)) : TypeId();
    if (type == Types::Error) return abandonCall(checker, fields, syntax.range);
    if (type && db[type].kind == TypeKind::Param && checker.isGeneric()) return postponeToSpecialisation(checker, node);
    if (type && solver.hidesRealType(type)) type = solver.exposed(type);
    if (type && !mayUseType(checker, *entity, type, checker.rangeOf(name)))
        return abandonCall(checker, fields, syntax.range);

    if (!type || !db.is(type, DeclKind::Struct)) {
        Diagnostic& error =
            db.report(Diag::WrongKind, checker.rangeOf(name), "a struct",
                      entity ? db.decls.describe(entity->decl) : "variable", db.sources.text(checker.rangeOf(name)));
        if (entity && (db[entity->decl].kind == DeclKind::Variant || db[entity->decl].kind == DeclKind::Newtype))
            error.fix("write `{}(...)`", db[entity->decl].name);
        return abandonCall(checker, fields, syntax.range);
    }
    if (!mayConstruct(checker, db[type].decl, checker.rangeOf(name))) return abandonCall(checker, fields, syntax.range);

    if (syntax.rest) return checkStructUpdate(checker, syntax, type, expected);
    if (db.blueprints.isBlueprint(type)) {
        if (expected && db.blueprints.isBlueprint(solver.exposed(expected))) solver.unify(type, expected);
        for (const Obligation& obligation :
             solver.obligationsOf({db[type].decl, TypeList(db[type].args)}, checker.rangeOf(name)))
            checker.unknowns.oblige(obligation);
        return checkBlueprintLiteral(checker, type, syntax.fields, syntax.range);
    }
    return buildCall(checker, {db[type].decl, TypeList(db[type].args)}, fields, syntax.range, expected);
}

bool mayConstruct(BodyChecker& checker, DeclId type, SourceRange range) {
    CompilerDB& db = checker.db;
    // A specialisation that another module declares is no way around the policy of its base.
    if (DeclId base = db.blueprints.baseOf(type);
        base && !db.decls.isInSameModule(base, type) && !mayConstruct(checker, base, range))
        return false;
    if (!db.policies.of(type).isFactory || db.decls.isInSameModule(type, checker.decl)) return true;
    db.report(Diag::FactoryOnly, range, db[type].name, db[db[type].module].name)
        .note("it is declared `:> Create(Factory)`")
        .fix("call a function that makes one");
    return false;
}

} // namespace jade

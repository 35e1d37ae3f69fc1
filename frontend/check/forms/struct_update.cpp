// A struct literal that ends with `..value`. See struct_update.h.

#include "frontend/check/forms/struct_update.h"

#include "frontend/check/forms/arguments.h"
#include "frontend/check/forms/blocks.h"
#include "frontend/check/forms/function_values.h"
#include "frontend/check/forms/patterns.h"
#include "frontend/check/inference/scopes.h"

namespace jade {
namespace {

/// Reports a blueprint, and a struct with a field that the current code cannot see.
bool mayUpdate(BodyChecker& checker, TypeId type, SourceRange rest) {
    CompilerDB& db = checker.db;
    const Decl& decl = db[db[type].decl];
    if (db.blueprints.isBlueprint(type)) {
        db.report(Diag::UpdateOfBlueprint, rest, decl.name)
            .fix("change it with a profile: `{} & {{ field = value }}`", db.sources.text(rest).drop_front(2).ltrim());
        return false;
    }
    for (DeclId field : decl.members) {
        if (db.decls.isVisible(field, checker.decl)) continue;
        db.report(Diag::Private, rest, db[field].name, db[db[field].module].name)
            .note("`..` reads all the fields that are not given, so all fields have to be visible")
            .fix("copy the value into a `var`, and change that through its visible fields or its methods");
        return false;
    }
    return true;
}

TypeId typeOfUpdatedField(BodyChecker& checker, TypeId type, DeclId field) {
    return checker.solver.computed(
        checker.types.substitute(checker.db.signatures.typeOf(field), checker.db[type].args));
}

/// Checks one `name: value`, and adds the step that binds the value to its variable in `fields`.
void checkGivenField(BodyChecker& checker, const ast::Labeled& syntax, TypeId type,
                     llvm::MutableArrayRef<VariableId> fields, ExprList& steps) {
    CompilerDB& db = checker.db;
    DeclId owner = db[type].decl;
    const Node& label = db[syntax.label];
    DeclId field = db.decls.memberNamed(owner, label.text);
    if (!field || fields[db[field].index]) {
        if (field)
            db.report(Diag::GivenTwice, label.range, "field", label.text);
        else if (label.kind != NodeKind::Error)
            db.report(Diag::UnknownLabel, label.range, fmt::format("`{}`", db[owner].name), "field", label.text)
                .suggest(label.text, db.decls.memberNames(owner));
        abandonCall(checker, {{syntax.value}}, syntax.range);
        return;
    }

    db.names.mention(label.range, field, true);
    TypeId fieldType = typeOfUpdatedField(checker, type, field);
    ExprId value = adaptRowOrder(checker, checker.checkAs(syntax.value, fieldType), db.signatures.typeOf(field),
                                 db[type].args, RowDirection::ToGeneric);
    fields[db[field].index] = checker.scopes.declareHidden(fieldType, checker.rangeOf(syntax.value));
    steps.push_back(bindVariable(checker, fields[db[field].index], value));
}

/// Whether a field that comes from the base has to be moved out of it. Reports a base that cannot be taken apart.
bool movesOutOfBase(BodyChecker& checker, TypeId type, DeclId field, SourceRange rest) {
    CompilerDB& db = checker.db;
    TypeId known = checker.solver.withDefaultLiterals(checker.solver.resolve(typeOfUpdatedField(checker, type, field)));
    if (db[known].hasVariables || db[known].hasError || db.markers.isCopyable(known)) return false;
    const Policies& policies = db.policies.of(type);
    if (policies.isShared || policies.dropMethod)
        db.report(Diag::UpdateMovesField, rest, db[field].name, checker.solver.show(type))
            .note("`{}` is not `Copyable`, and {}", checker.solver.show(known),
                  policies.isShared ? "others may hold the same object" : "the `Drop` method needs all the fields")
            .fix("give `{}` a value here, or assign the other fields of the old value", db[field].name);
    return true;
}

} // namespace

ExprId checkStructUpdate(BodyChecker& checker, const ast::StructLiteral& syntax, TypeId type, TypeId expected) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    SourceRange rest = checker.rangeOf(syntax.rest);
    NodeId baseNode = db.tree.as<ast::Rest>(syntax.rest).inner;
    if (!mayUpdate(checker, type, rest)) {
        checker.solver.unify(type, Types::Error);
        Arguments arguments = writtenArguments(syntax.fields);
        arguments.push_back({baseNode});
        return abandonCall(checker, arguments, syntax.range);
    }

    // The base is checked first, since it tells the type arguments.
    if (expected && checker.shape(expected).decl == db[type].decl) checker.solver.unify(type, expected);
    ExprId base = checker.checkAs(baseNode, type);
    ArrayRef<DeclId> members = db[db[type].decl].members;
    SmallVector<VariableId> fields(members.size());
    ExprList steps;
    for (NodeId given : syntax.fields) checkGivenField(checker, db.tree.as<ast::Labeled>(given), type, fields, steps);

    FieldsPattern others;
    ExprList values;
    bool movesBase = false;
    for (auto [field, variable] : llvm::zip(members, fields)) {
        if (variable) {
            others.fields.push_back(body.add(body[variable].type, rest, AnyPattern{}));
        } else {
            variable = checker.scopes.declareHidden(typeOfUpdatedField(checker, type, field), rest);
            others.fields.push_back(bindingPattern(checker, variable));
            movesBase = movesBase || movesOutOfBase(checker, type, field, rest);
        }
        values.push_back(checker.scopes.use(variable, body[variable].range));
    }

    // A `match` owns a subject that is no place.
    if (movesBase) {
        base = checker.sequence(base, body[base].range);
    } else if (!body[base].is<VariableExpr>() && !body[base].isStep()) {
        // A temporary that is only read lives to the end of its statement, as the variables of a sequence do.
        VariableId held = checker.scopes.declareHidden(type, rest);
        steps.push_back(bindVariable(checker, held, base));
        base = checker.scopes.use(held, rest);
    }
    Instance constructor{db[type].decl, TypeList(db[type].args)};
    ExprId made = body.add(type, syntax.range, AggregateExpr{inSlotOrder(values), 0, std::move(constructor)});
    ExprId arm =
        body.add(type, syntax.range, ArmExpr{.pattern = body.add(type, rest, std::move(others)), .body = made});
    steps.push_back(body.add(type, syntax.range, MatchExpr{.subject = base, .arms = {arm}, .isIrrefutable = true}));
    return checker.sequence(steps, syntax.range);
}

} // namespace jade

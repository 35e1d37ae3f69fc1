// Blueprint literals, and the defaults of their fields. See construction.h.

#include "frontend/check/blueprints/construction.h"

#include "frontend/check/blueprint_values.h"
#include "frontend/check/blueprints/blueprint_state.h"
#include "frontend/check/blueprints/profiles.h"
#include "frontend/check/blueprints/slots.h"
#include "frontend/check/check_body.h"
#include "frontend/check/forms/arguments.h"
#include "frontend/check/forms/blocks.h"
#include "frontend/check/forms/literals.h"
#include "frontend/check/forms/members.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// Runs the default or the override `decl` with the siblings that it names.
ExprId evaluateFieldCode(BodyChecker& checker, DeclId decl, TypeId owner, ArrayRef<ExprId> siblings,
                         SourceRange range) {
    CompilerDB& db = checker.db;
    TypeId type = checker.types.substitute(db.signatures.typeOf(decl), db[owner].args);
    return checker.body.add(type, range, EvaluateExpr{{decl, TypeList(db[owner].args)}, inSlotOrder(siblings)});
}

} // namespace

void checkBlueprintPart(BodyChecker& checker) {
    CompilerDB& db = checker.db;
    const Decl& decl = db[checker.decl];
    bool isOverride = decl.kind == DeclKind::Override;
    DeclId field = isOverride ? decl.parent : checker.decl;
    ArrayRef<NodeId> path = isOverride ? db.blueprints.pathSetBy(checker.decl) : ArrayRef<NodeId>();
    // An override such as `pool.size = 4` changes a part of the field, so it takes the field's value before the
    // siblings.
    SmallVector<DeclId> taken(path.size() > 1 ? 1 : 0, field);
    llvm::append_range(taken, db.blueprints.siblingsNamedBy(checker.decl));
    auto signature = [&] {
        TypeList parameters(llvm::map_range(taken, [&](DeclId other) { return db.signatures.typeOf(other); }));
        return checker.types.function(parameters, db.signatures.typeOf(field), Types::EmptyRow);
    };
    checkBody(checker, signature, [&](Lambda& function) {
        for (auto [other, type] : llvm::zip(taken, db[function.type].parameters())) {
            function.parameters.push_back(checker.scopes.declare(other == field ? "" : db[other].name, type, decl.range,
                                                                 VariableKind::Parameter));
            checker.body[function.parameters.back()].origin = db[other].range;
        }
        for (DeclId other : isOverride ? ArrayRef(taken) : ArrayRef<DeclId>())
            requireVisible(checker, other, decl.range);
        if (isOverride && path.size() == 1) requireVisible(checker, field, decl.range);
        if (isOverride && !mayBeSet(checker, field, path.size() == 1, path[0])) return checker.error(decl.range);

        if (path.size() <= 1)
            return checkFieldValue(checker, field, db.signatures.typeOf(db[field].parent),
                                   db.decls.definitionOf(checker.decl));
        VariableId changed = checker.scopes.declareHidden(checker.body.resultType, decl.range, VariableKind::Var);
        ExprList steps{bindVariable(checker, changed, checker.scopes.use(function.parameters[0], decl.range))};
        applySetting(checker, changed, path.drop_front(), db.decls.definitionOf(checker.decl), steps);
        steps.push_back(checker.scopes.use(changed, decl.range));
        return checker.block(steps, true, decl.range);
    });
}

ExprId checkBlueprintLiteral(BodyChecker& checker, TypeId type, ArrayRef<NodeId> fields, SourceRange range) {
    CompilerDB& db = checker.db;
    DeclId blueprint = db[type].decl;
    ArrayRef<DeclId> all = db.blueprints.fieldsOf(blueprint);
    SmallVector<VariableId> values(all.size());
    ExprList steps;
    ExprList explicitNames;
    auto define = [&](DeclId field, ExprId value) {
        values[db[field].index] = checker.scopes.declareHidden(checker.typeOf(value), range);
        steps.push_back(bindVariable(checker, values[db[field].index], value));
    };

    for (NodeId given : fields) {
        NodeId label = db.tree.as<ast::Labeled>(given).label;
        DeclId field = db.names.mention(checker.rangeOf(label), db.decls.memberNamed(blueprint, db[label].text), true);
        if (!llvm::is_contained(all, field)) {
            db.report(Diag::UnknownLabel, checker.rangeOf(label), fmt::format("`{}`", db[blueprint].name), "field",
                      db[label].text)
                .suggest(db[label].text, db.decls.memberNames(blueprint));
            return abandonCall(checker, writtenArguments(fields), range);
        }
        if (values[db[field].index]) db.report(Diag::GivenTwice, checker.rangeOf(label), "field", db[label].text);
        requireVisible(checker, field, checker.rangeOf(label));
        define(field, checkFieldValue(checker, field, type, db.tree.as<ast::Labeled>(given).value));
        explicitNames.push_back(checker.text(db[field].name, range));
    }

    // A blueprint that holds itself is reported where it is declared.
    if (llvm::is_contained(checker.blueprints.underConstruction, type)) return checker.error(range);
    checker.blueprints.underConstruction.push_back(type);
    // The fields whose defaults are being computed, each needed by the one before.
    SmallVector<DeclId> open;
    auto valueOfField = [&](this auto& self, DeclId field) -> ExprId {
        if (llvm::is_contained(open, field)) {
            db.report(Diag::Cycle, db[field].range, db[field].name).label(db[open.back()].range, "by way of this");
            return checker.error(range);
        }
        if (!values[db[field].index]) {
            open.push_back(field);
            define(field, buildDefaultOf(checker, field, type, self, range));
            open.pop_back();
            // What the library's presets set counts as a default, and so does what is computed from other fields.
            for (DeclId setting : db[field].members)
                if (!db.decls.isLibrary(setting) && !hasComputedOverride(db, field))
                    explicitNames.push_back(checker.text(db.tree.strings().save(pathTextOf(db, setting)), range));
        }
        return checker.scopes.use(values[db[field].index], range);
    };
    ExprList fieldValues;
    for (DeclId field : all) fieldValues.push_back(valueOfField(field));
    checker.blueprints.underConstruction.pop_back();

    fieldValues.push_back(
        checker.body.add(db.library.listOf(db.library.strType()), range, ListExpr{std::move(explicitNames)}));
    steps.push_back(checker.body.add(type, range, AggregateExpr{inSlotOrder(fieldValues)}));
    return checker.block(steps, true, range);
}

ExprId buildDefaultOf(BodyChecker& checker, DeclId field, TypeId owner, llvm::function_ref<ExprId(DeclId)> sibling,
                      SourceRange range) {
    CompilerDB& db = checker.db;
    TypeId type = checker.types.substitute(db.signatures.typeOf(field), db[owner].args);
    auto withSiblings = [&](DeclId code, ExprList operands) {
        for (DeclId named : db.blueprints.siblingsNamedBy(code)) operands.push_back(sibling(named));
        return evaluateFieldCode(checker, code, owner, operands, range);
    };
    ArrayRef<DeclId> settings = overridesInForce(db, field);
    ExprId value;
    if (!settings.empty() && db.blueprints.pathSetBy(settings[0]).size() == 1) {
        value = withSiblings(settings.consume_front(), {});
    } else if (db.decls.definitionOf(field)) {
        value = withSiblings(field, {});
    } else if (db.blueprints.isBlueprint(checker.solver.exposed(type))) {
        // A sub-blueprint without a default is built like an empty literal that is written in the module of the field.
        DeclId part = checker.shape(type).decl;
        if (!db.decls.isInSameModule(part, field) && !mayConstruct(checker, part, range)) return checker.error(range);
        value = checkBlueprintLiteral(checker, checker.solver.exposed(type), {}, range);
    } else {
        if (!db[type].hasError)
            db.report(Diag::MissingArgument, range, fmt::format("`{}`", db[db[owner].decl].name), "field", "",
                      fmt::format("`{}`", db[field].name))
                .label(db[field].range, "declared here");
        return checker.error(range);
    }
    for (DeclId setting : settings) value = withSiblings(setting, {value});
    return value;
}

ExprId checkFieldValue(BodyChecker& checker, DeclId field, TypeId owner, NodeId node) {
    CompilerDB& db = checker.db;
    TypeId type = checker.types.substitute(db.signatures.typeOf(field), db[owner].args);
    // If the type of a slot could not be inferred, the errors in its lambda have been reported already.
    if (type == Types::Error && db[node].kind == NodeKind::Lambda) return checker.error(checker.rangeOf(node));
    return db.blueprints.signatureOfSlot(type) ? checkSlotValue(checker, field, owner, type, node)
                                               : checker.checkAs(node, type);
}

} // namespace jade

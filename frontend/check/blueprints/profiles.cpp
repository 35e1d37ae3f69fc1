// Profiles, as in `blueprint & { path.to.field = value }`. See profiles.h.

#include "frontend/check/blueprints/profiles.h"

#include "frontend/check/blueprint_values.h"
#include "frontend/check/blueprints/construction.h"
#include "frontend/check/forms/blocks.h"
#include "frontend/check/forms/members.h"
#include "frontend/check/forms/unknown_members.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/inference/templates.h"
#include "frontend/syntax/views.h"

namespace jade {

ExprId checkProfile(BodyChecker& checker, ExprId base, NodeId profile, SourceRange range) {
    CompilerDB& db = checker.db;
    TypeId type = revealType(checker, base, checker.body[base].range);
    if (!db.blueprints.isBlueprint(type)) {
        if (type != Types::Error)
            db.report(Diag::InvalidComposition, checker.body[base].range, checker.solver.show(type),
                      "it is no blueprint");
        return checker.error(range);
    }
    VariableId changed = checker.scopes.declareHidden(type, range, VariableKind::Var);
    ExprList steps{bindVariable(checker, changed, base)};
    for (NodeId node : db.tree.as<ast::Profile>(profile).settings) {
        auto setting = db.tree.as<ast::Assign>(node);
        applySetting(checker, changed, db.tree.as<ast::Path>(setting.target).segments, setting.value, steps);
    }
    steps.push_back(checker.scopes.use(changed, range));
    return checker.block(steps, true, range);
}

void applySetting(BodyChecker& checker, VariableId target, ArrayRef<NodeId> path, NodeId value, ExprList& steps) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    SourceRange range = checker.rangeOf(path.front()).to(checker.rangeOf(value));
    auto assignTo = [&](ExprId place, ExprId stored) {
        body[target].changes.push_back(range.begin);
        steps.push_back(body.add(Types::Unit, range, AssignExpr{Tok::Equal, place, stored}));
    };
    ExprId place = checker.scopes.use(target, range);
    for (auto [position, name] : llvm::enumerate(path)) {
        TypeId owner = revealType(checker, place, checker.rangeOf(name));
        ExprId part = owner == Types::Error ? ExprId() : checkField(checker, place, name, checker.rangeOf(name));
        if (!part || !body[part].is<FieldExpr>()) return reportUnknownMember(checker, owner, name, "field");
        DeclId field = db[owner].decl ? db[db[owner].decl].members[body.as<FieldExpr>(part).field] : DeclId();
        bool isLast = position + 1 == path.size();
        if (field && !mayBeSet(checker, field, isLast, name)) return;
        if (db.blueprints.isBlueprint(owner) && !db.decls.isLibrary(checker.decl)) {
            std::string rest = joined(path.drop_front(position), ".", [&](NodeId step) { return db[step].text; });
            steps.push_back(markAsSet(db, body, place, owner, rest, range));
        }
        if (isLast)
            assignTo(part, db.blueprints.isBlueprint(owner) ? checkFieldValue(checker, field, owner, value)
                                                            : checker.checkAs(value, checker.typeOf(part)));
        place = part;
    }
}

bool mayBeSet(BodyChecker& checker, DeclId field, bool isLast, NodeId name) {
    CompilerDB& db = checker.db;
    if (db[field].modifiers.isVar || (!isLast && db.blueprints.isBlueprint(db.signatures.typeOf(field)))) return true;
    Diagnostic& wrong = db.report(Diag::FixedField, checker.rangeOf(name), db[field].name)
                            .note("a field without `var` is fixed once its blueprint is constructed");
    if (!db.decls.isLibrary(field)) wrong.label(db[field].range, "declared here").fix("write `var {}`", db[field].name);
    return false;
}

} // namespace jade

// Which places may be changed. See mutation.h.

#include "frontend/check/forms/mutation.h"

#include "frontend/check/forms/blocks.h"
#include "frontend/check/forms/indexing.h"
#include "frontend/check/forms/write_backs.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/places.h"

namespace jade {
namespace {

/// Whether the field that `step` reads may be changed, provided that its owner may. Reports an error if not.
bool isMutableField(BodyChecker& checker, const FieldExpr& step, SourceRange whole) {
    CompilerDB& db = checker.db;
    TypeId owner = checker.typeOf(step.base);
    if (db.is(owner, DeclKind::Enum)) {
        db.report(Diag::NotMutable, whole, checker.quoted(whole)).fix("assign a whole new variant");
        return false;
    }
    if (db[owner].kind != TypeKind::Nominal) return true;
    DeclId field = db[db[owner].decl].members[step.field];
    // The library fills in the settings and siblings of a blueprint, whether or not those fields are `var`.
    if (db[field].modifiers.isVar || (db.blueprints.isBlueprint(owner) && db.decls.isLibrary(checker.decl)))
        return true;

    Diagnostic& error = db.report(Diag::NotMutable, whole, checker.quoted(whole));
    if (db.is(owner, LibraryItem::Running)) {
        error.note("the fields of a running blueprint are read-only, since several tasks may be in its slots")
            .fix("keep state in a `Mutex`, an `Atomic` or an actor");
        return false;
    }
    error.note("the field `{}` of `{}` is not marked `var`", db[field].name, checker.solver.show(owner));
    if (db.is(owner, DeclKind::Newtype))
        error.fix("assign a whole new `{}(...)`", checker.solver.show(owner));
    else if (!db.decls.isLibrary(field))
        error.label(db[field].range, "declared here")
            .fix("write `var {}`", db[field].name)
            .repair(fmt::format("Make `{}` a `var`", db[field].name), Edit::insertion(db[field].range.begin, "var "));
    return false;
}

void reportChangeOfNonPlace(BodyChecker& checker, const Expr& expr, SourceRange whole) {
    Diagnostic& error = checker.db.report(Diag::NotMutable, whole, checker.quoted(whole));
    if (const auto* constant = expr.tryAs<EvaluateExpr>())
        error.note("`{}` is a constant", checker.db[constant->definition.decl].name);
    else
        error.note("{} is a temporary value, so the change would be lost", checker.quoted(expr.range));
    error.fix("bind it with `var` first");
}

/// Suggests how to change a parameter. `inout` is the fix only where nothing else dictates the signature.
void explainReadOnlyParameter(BodyChecker& checker, Diagnostic& error, const Variable& parameter, ExprId variable,
                              SourceRange whole) {
    CompilerDB& db = checker.db;
    bool isSelf = parameter.name == "self";
    error.note("{}`{}` is read-only", isSelf ? "" : "the parameter ", parameter.name);
    std::string copy = fmt::format("`var {} = {}`", isSelf ? "copy" : parameter.name, parameter.name);
    if (parameter.kind == VariableKind::OwnParameter) {
        error.fix("move it into a variable, and change that: {}", copy);
        return;
    }

    DeclId provide = db[checker.decl].kind == DeclKind::Function ? db[checker.decl].parent : DeclId();
    TypeId interface = provide && db[provide].kind == DeclKind::Provide ? db.signatures.interfaceOf(provide) : TypeId();
    if (parameter.owner != Body::Outermost) {
        error.note("it can be `inout` only where the lambda's type says so");
    } else if (interface) {
        error.note("`{}` declares `{}` so, and a provide cannot make it `inout`", db.printer.show(interface),
                   db[checker.decl].name);
    } else if (parameter.owner != checker.scopes.function()) {
        error.note("a lambda gets a read-only copy of a parameter, even of one that is `inout`");
    } else if (isSelf) {
        error.fix("declare the method with `inout self`")
            .repair("Take `inout self`", Edit::insertion(parameter.range.begin, "inout "));
        return;
    } else {
        error.fix("declare it `inout`, or copy it: {}", copy);
        return;
    }

    TypeId type = checker.solver.shallow(parameter.type);
    bool changesField = whole.end > checker.body[variable].range.end && db.is(type, DeclKind::Struct);
    if (changesField && !db.decls.isLibrary(db[type].decl) && !db.blueprints.isBlueprint(type))
        error.fix("declare `{}` with `:> Own(Shared)`, whose `var` fields can be changed through any name",
                  db[db[type].decl].name);
    else if (isSelf)
        error.fix("keep what changes in a `var` field of a struct that is declared `:> Own(Shared)`");
    if (db.markers.isCopyable(checker.solver.resolve(type)))
        error.fix("if only this code needs the change, work on a copy: {}", copy);
}

/// Records a change of the variable that the expression `variable` reads, and reports it if that variable is read-only.
void markChanged(BodyChecker& checker, ExprId variable, SourceRange whole) {
    Body& body = checker.body;
    Variable& info = body[body.variableOf(variable)];
    info.changes.push_back(body[variable].range.begin);
    bool isInout = info.kind == VariableKind::InoutParameter;
    if (info.kind == VariableKind::Var || (isInout && info.owner == checker.scopes.function())) return;

    Diagnostic& error =
        checker.db.report(Diag::NotMutable, whole, checker.quoted(whole)).label(info.range, "declared here");
    SourceRange keyword{info.range.begin - 4, info.range.begin};
    if (isInout)
        error
            .note("a lambda captures the `inout` {} `{}` by value, read-only",
                  info.isInoutBinding() ? "variable" : "parameter", info.name)
            .fix("work on a `var` copy, and store it back");
    else if (!info.readOnlyBecause.empty())
        error.note("{}", info.readOnlyBecause).fix("work on a copy: `var {0} = {0}`", info.name);
    else if (info.subject)
        error.note("`{}` is not a `var`", info.name)
            .fix("to change it where it lies, write `&{}`", checker.db.sources.text(body[info.subject].range))
            .fix("or work on a copy: `var {0} = {0}`", info.name)
            .repair("Add `&`", Edit::insertion(body[info.subject].range.begin, "&"));
    else if (info.kind == VariableKind::Val && checker.db.sources.text(keyword) == "val ")
        error.note("`{}` is not a `var`", info.name)
            .fix("declare it with `var`")
            .repair(fmt::format("Make `{}` a `var`", info.name), {keyword, "var "});
    else if (info.kind == VariableKind::Val)
        error.note("`{}` is not a `var`", info.name)
            .fix("change the place that it came from, or copy it: `var {0} = {0}`", info.name);
    else
        explainReadOnlyParameter(checker, error, info, variable, whole);
}

} // namespace

ExprId makeMutable(BodyChecker& checker, ExprId place, SourceRange whole) {
    const Expr& expr = checker.body[place];
    if (checker.typeOf(place) == Types::Error || expr.is<ErrorExpr>()) return place;
    if (expr.is<VariableExpr>()) {
        markChanged(checker, place, whole);
        return place;
    }
    if (DeclId setter = setterOf(checker, place)) {
        // The item is written back later. This only reports a base that cannot be changed.
        if (checker.db[checker.db[setter].members[0]].modifiers.isInout)
            makeMutable(checker, expr.arguments().front().value, whole);
        return place;
    }
    if (const CallExpr* accessor = indexingCall(expr))
        return buildSubscript(checker, accessor->arguments.front().value, "subscriptPlace", *accessor->indexLabel,
                              keysOfSubscript(*accessor), expr.range);
    if (!expr.isStep()) {
        reportChangeOfNonPlace(checker, expr, whole);
        return place;
    }
    if (const auto* step = expr.tryAs<FieldExpr>()) {
        if (!isMutableField(checker, *step, whole)) return place;
        // A `var` field of a shared object may be changed through any name of the object.
        TypeId owner = checker.typeOf(step->base);
        if (checker.db[owner].kind == TypeKind::Nominal && checker.db.policies.of(owner).isShared) return place;
    }

    // The base may be replaced by a new node. The step is then copied, since a node must come after its operands.
    ExprId base = makeMutable(checker, expr.base(), whole);
    if (base == expr.base()) return place;
    Expr changed = expr;
    changed.setBase(base);
    return checker.body.exprs.add(std::move(changed));
}

bool placesMayOverlap(BodyChecker& checker, ExprId a, ExprId b) {
    Body& body = checker.body;
    VariableId root = body.variableOf(body.rootOf(a));
    return root && root == body.variableOf(body.rootOf(b)) && mayOverlap(body, stepsOf(body, a), stepsOf(body, b));
}

void evaluateIndices(BodyChecker& checker, ExprId place, ExprList& steps) {
    Body& body = checker.body;
    Expr& expr = body[place];
    if (!expr.isStep()) return;
    evaluateIndices(checker, expr.base(), steps);
    auto computeFirst = [&](ExprId& index) {
        VariableId ready = checker.scopes.declareHidden(checker.typeOf(index), body[index].range);
        steps.push_back(bindVariable(checker, ready, index));
        index = checker.scopes.use(ready, body[index].range);
    };
    if (auto* element = expr.tryAs<ElementExpr>()) computeFirst(element->position);
    if (auto* entry = expr.tryAs<SubscriptExpr>())
        for (BoundArgument& key : llvm::drop_begin(entry->accessor.arguments)) computeFirst(key.value);
}

} // namespace jade

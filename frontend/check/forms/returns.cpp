// Leaving a function with a value. See returns.h.

#include "frontend/check/forms/returns.h"

#include "frontend/check/any_error.h"
#include "frontend/check/forms/arguments.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/patterns.h"
#include "frontend/check/forms/prompt.h"
#include "frontend/check/inference/conversions.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/inference/templates.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

ExprId buildReturn(BodyChecker& checker, ExprId value, SourceRange range) {
    return checker.body.add(Types::Never, range, ReturnExpr{value, checker.scopes.function()});
}

/// Checks the value of a `return` in a function that declares no result. A wrong value suggests declaring one.
ExprId checkUndeclaredResult(BodyChecker& checker, NodeId node) {
    ExprId value = checker.check(node);
    if (checker.typeOf(value) != Types::Never && !checker.solver.unify(checker.typeOf(value), Types::Unit)) {
        std::string found = checker.solver.show(checker.typeOf(value));
        reportMismatch(checker, checker.rangeOf(node), Types::Unit, checker.typeOf(value))
            .fix("give `{}` a result: `-> {}`", checker.db[checker.decl].name, found);
    }
    return value;
}

/// If the current function returns a `Result` whose error is a `dyn Error`: that type.
TypeId returnedAnyError(BodyChecker& checker) {
    if (!checker.db.is(checker.solver.exposed(checker.currentResult()), checker.db.items.result)) return {};
    TypeId error = checker.solver.exposed(checker.shape(checker.currentResult()).args[1]);
    return isAnyError(checker.db, error) ? error : TypeId();
}

/// The type to expect of the operand of a `?`. The function's result tells the type of the error, which helps a call
/// such as `okOr(Missing)`. A `dyn Error` tells nothing, since other errors are converted to it.
TypeId expectedBeforePropagate(BodyChecker& checker, NodeId operand) {
    CompilerDB& db = checker.db;
    if (!db.is(checker.solver.exposed(checker.currentResult()), db.items.result) ||
        ast::splitCall(db.tree, operand).arguments.empty() || returnedAnyError(checker))
        return {};
    return checker.types.nominal(db.items.result, {checker.fresh({}), checker.shape(checker.currentResult()).args[1]});
}

/// Checks that the function can return the failure of an `Option` or `Result` of this type. Returns the type arguments
/// of what it would return.
TypeList checkPropagatedType(BodyChecker& checker, TypeId type, SourceRange range) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    bool isResult = db.is(type, db.items.result);
    TypeList args(db[type].args);
    args[0] = checker.fresh(range);
    TypeId anyError = isResult ? returnedAnyError(checker) : TypeId();
    if (anyError && !solver.couldUnify(args[1], anyError) &&
        (fitsAnyError(db, solver, args[1], anyError) || fitsAnyError(db, solver, solver.real(args[1]), anyError)))
        args[1] = anyError;
    TypeId returned = checker.types.nominal(db[type].decl, args);
    if (!solver.unify(returned, checker.currentResult())) {
        Diagnostic& wrong =
            db.report(Diag::CannotPropagate, range, solver.show(returned), solver.show(checker.currentResult()));
        if (anyError) explainUnfitError(db, solver, wrong, args[1], anyError);
        if (db.is(solver.shallow(checker.currentResult()), db.items.result))
            wrong.fix(fmt::runtime(isResult ? "convert the error with `mapErr`" : "give it an error with `okOr`"));
        else
            wrong.fix("change the function's result, or handle both cases with `match`");
        solver.unify(args[0], Types::Error);
    }

    return args;
}

} // namespace

ExprId checkReturn(BodyChecker& checker, NodeId node) {
    CompilerDB& db = checker.db;
    auto syntax = db.tree.as<ast::Return>(node);
    bool isInLambda = checker.scopes.function() != Body::Outermost;
    bool isInFunction = !isInLambda && db[checker.decl].kind == DeclKind::Function;
    if (isAtPrompt(checker) || (!isInLambda && !isInFunction))
        db.report(Diag::JumpOutside, syntax.range, "return", "a function");
    if (isAtPrompt(checker)) return checker.body.add(Types::Never, syntax.range, ErrorExpr{});

    if (!syntax.value)
        return buildReturn(checker, checker.coerce(checker.unit(syntax.range), checker.currentResult()), syntax.range);
    bool lacksResult = isInFunction && !ast::declaredType(db.tree, db[checker.decl].node);
    return buildReturn(checker,
                       lacksResult ? checkUndeclaredResult(checker, syntax.value)
                                   : checker.checkAs(syntax.value, checker.currentResult()),
                       syntax.range);
}

ExprId checkPropagate(BodyChecker& checker, NodeId node) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    SourceRange range = checker.rangeOf(node);
    NodeId operand = db.tree.as<ast::Propagate>(node).value;
    ExprId value = checker.check(operand, expectedBeforePropagate(checker, operand));
    TypeId type = revealType(checker, value, body[value].range);
    if (type == Types::Error) return checker.error(range);
    if (isAtPrompt(checker)) {
        db.report(Diag::JumpOutside, range, "?", "a function").fix("take the value out with `unwrap()`");
        return checker.error(range);
    }
    bool isResult = db.is(type, db.items.result);
    if (!isResult && !db.is(type, db.items.option)) {
        db.report(Diag::InvalidOperand, range, "?", checker.solver.show(type))
            .note("it takes an `Option` or a `Result`");
        return checker.error(range);
    }
    TypeList args = checkPropagatedType(checker, type, range);

    VariableId payload = checker.scopes.declareHidden(db[type].args[0], range);
    TypeId result = body[payload].type;
    PatternId succeeded =
        body.add(type, range, VariantPattern{isResult ? OkVariant : SomeVariant, {bindingPattern(checker, payload)}});
    ExprId success = body.add(result, range, ArmExpr{.pattern = succeeded, .body = checker.scopes.use(payload, range)});

    VariantPattern failed{isResult ? ErrVariant : NoneVariant};
    Arguments reasons;
    if (isResult) {
        VariableId reason = checker.scopes.declareHidden(db[type].args[1], range);
        failed.fields.push_back(bindingPattern(checker, reason));
        reasons.push_back({.checked = checker.scopes.use(reason, range)});
    }

    ExprId leave = buildReturn(
        checker, buildCall(checker, {db[db[type].decl].members[failed.variant], args}, reasons, range), range);
    ExprId failure =
        body.add(result, range,
                 ArmExpr{.pattern = body.add(type, range, std::move(failed)), .body = checker.coerce(leave, result)});

    return body.add(result, range, MatchExpr{checker.sequence(value, body[value].range), {success, failure}});
}

} // namespace jade

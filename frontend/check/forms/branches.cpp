// Choices between branches. See branches.h.

#include "frontend/check/forms/branches.h"

#include "frontend/check/forms/discarded_values.h"
#include "frontend/check/forms/patterns.h"
#include "frontend/check/forms/subjects.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// Checks one part of a condition, and adds it to the chain.
ExprId addCondition(BodyChecker& checker, NodeId node, ConditionsExpr& chain) {
    auto test = checker.db.tree.tryAs<ast::Test>(node);
    if (!test) return chain.parts.emplace_back(checker.checkAs(node, Types::Bool));

    Subject subject = checkSubject(checker, test->value);
    if (subject.isInout) {
        // A test has to be a part of the chain itself, so the marks are a part of their own, which always holds.
        ExprId holds = checker.number(Types::Bool, 1, test->range);
        if (ExprId marks = withSubjectMarked(checker, subject, holds); marks != holds) chain.parts.push_back(marks);
    }
    PatternId pattern = checkPattern(checker, test->pattern, checker.typeOf(subject.value),
                                     test->modifiers.isVar ? VariableKind::Var : VariableKind::Val);
    bindToSubject(checker, pattern, subject);
    return chain.parts.emplace_back(checker.body.add(
        Types::Bool, test->range, TestExpr{.pattern = pattern, .subject = subject.value, .isInout = subject.isInout}));
}

} // namespace

TypeId resultTypeFor(BodyChecker& checker, TypeId expected, SourceRange range) {
    return expected ? expected : checker.fresh(range);
}

ExprId checkBranch(BodyChecker& checker, NodeId node, TypeId result) {
    Solver& solver = checker.solver;
    if (solver.exposed(result) != Types::Unit) return checker.checkAs(node, result);
    if (solver.hidesRealType(result)) {
        ExprId value = checker.check(node, result);
        return checker.coerce(
            solver.unify(checker.typeOf(value), result) ? value : checker.block(value, false, checker.rangeOf(node)),
            result);
    }
    ExprId value = checkDiscarded(checker, node);
    return checker.coerce(
        checker.typeOf(value) == Types::Unit ? value : checker.block(value, false, checker.rangeOf(node)), Types::Unit);
}

TypeId joinedType(BodyChecker& checker, TypeId result, ArrayRef<ExprId> branches) {
    auto diverges = [&](ExprId branch) {
        return checker.body[branch].is<AbsurdExpr>() || checker.typeOf(branch) == Types::Never;
    };
    return llvm::all_of(branches, diverges) ? Types::Never : result;
}

ExprId checkCondition(BodyChecker& checker, NodeId node) {
    auto written = checker.db.tree.tryAs<ast::Conditions>(node);
    ConditionsExpr chain;
    for (NodeId part : written ? ArrayRef<NodeId>(written->parts) : ArrayRef<NodeId>(node))
        checker.statement([&] { return addCondition(checker, part, chain); });
    if (chain.parts.size() == 1) return chain.parts.front();
    return checker.body.add(Types::Bool, checker.rangeOf(node), std::move(chain));
}

ExprId checkIf(BodyChecker& checker, NodeId node, TypeId expected) {
    auto syntax = checker.db.tree.as<ast::If>(node);
    TypeId result = syntax.otherwise ? resultTypeFor(checker, expected, syntax.range) : Types::Unit;
    // Where a value is needed, the missing `else` is the mistake, whatever the branches give.
    TypeId wanted = expected ? checker.solver.exposed(expected) : Types::Unit;
    bool lacksElse = !syntax.otherwise && wanted != Types::Unit && !checker.solver.unknown(wanted) &&
                     checker.db[wanted].kind != TypeKind::Dyn;

    IfExpr choice;
    ExprList values;
    for (ast::If::Branch branch : syntax.branches()) {
        Scopes::Block scope(checker.scopes);
        ExprId condition = checkCondition(checker, branch.condition);
        values.push_back(checkBranch(checker, branch.body, lacksElse ? Types::Error : result));
        choice.branches.push_back({condition, values.back()});
    }
    if (syntax.otherwise) {
        choice.otherwise = values.emplace_back(checkBranch(checker, syntax.otherwise, result));
        result = joinedType(checker, result, values);
    }

    ExprId id = checker.body.add(result, syntax.range, std::move(choice));
    return lacksElse ? checker.coerce(id, wanted) : id;
}

ExprId checkMatch(BodyChecker& checker, NodeId node, TypeId expected) {
    auto syntax = checker.db.tree.as<ast::Match>(node);
    TypeId result = resultTypeFor(checker, expected, syntax.range);
    Subject subject = checkSubject(checker, syntax.subject);
    MatchExpr match{.subject = subject.value, .isInout = subject.isInout};
    ExprList values;
    for (NodeId armNode : syntax.arms) {
        auto arm = checker.db.tree.as<ast::Arm>(armNode);
        Scopes::Block scope(checker.scopes);
        PatternId pattern = checkPattern(checker, arm.pattern, checker.typeOf(match.subject), VariableKind::Val);
        bindToSubject(checker, pattern, subject);
        ExprId guard = arm.guard ? checker.checkAs(arm.guard, Types::Bool) : ExprId();
        values.push_back(checkBranch(checker, arm.body, result));
        match.arms.push_back(checker.body.add(result, arm.range, ArmExpr{pattern, guard, values.back()}));
    }
    if (auto* unknown = checker.solver.unknown(result); unknown && values.empty()) unknown->fallback = Types::Never;
    ExprId id = checker.body.add(joinedType(checker, result, values), syntax.range, std::move(match));
    return withSubjectMarked(checker, subject, id);
}

} // namespace jade

// Calls that the library checks while compiling. See prechecks.h.

#include "frontend/check/blueprints/prechecks.h"

#include "frontend/check/context_entries.h"
#include "frontend/check/meta_code/meta_control.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// Whether a thunk could compute the same value as this expression.
bool isConstantExpression(BodyChecker& checker, ExprId id) {
    Body& body = checker.body;
    const Expr& expr = body[id];
    switch (expr.kind()) {
    case ExprKind::Variable: {
        // The checker's own variables hold parts of the expression, except for the instance that a slot is given.
        const Variable& variable = body[expr.as<VariableExpr>().variable];
        return variable.name.empty() && variable.kind != VariableKind::Parameter;
    }
    case ExprKind::Lambda: return body[expr.as<LambdaExpr>().lambda].captures.empty();
    case ExprKind::Number:
    case ExprKind::Text:
    case ExprKind::Evaluate:
    case ExprKind::Aggregate:
    case ExprKind::List:
    case ExprKind::Field:
    case ExprKind::Element:
    case ExprKind::Subscript:
    case ExprKind::Call:
    case ExprKind::CallC:
    case ExprKind::CallValue:
    case ExprKind::Unary:
    case ExprKind::Binary:
    case ExprKind::Cast:
    case ExprKind::ToDyn:
    case ExprKind::Widen:
    case ExprKind::Absurd:
    case ExprKind::Sequence:
    case ExprKind::Block:
    case ExprKind::Bind:
    case ExprKind::Assign:
        return expr.needs().empty() && !isCompileTimeValue(checker, id) &&
               llvm::all_of(expr.operands(), [&](ExprId operand) { return isConstantExpression(checker, operand); });
    default: return false;
    }
}

} // namespace

void Prechecks::noteBinding(VariableId variable, ExprId value, NodeId node) {
    if (checker_.db.blueprints.isBlueprint(checker_.typeOf(value)) && isConstantExpression(checker_, value))
        constants_[variable] = node;
}

void Prechecks::noteCall(ExprId call, NodeId first) {
    CompilerDB& db = checker_.db;
    Body& body = checker_.body;
    if (checker_.metaCode.isMetaFunction || db.decls.isLibrary(checker_.decl) || !db[checker_.decl].generics.empty())
        return;
    const auto* made = body[call].tryAs<CallExpr>();
    if (!made || made->arguments.empty() || made->arguments.front().slot != 0) return;

    ExprId argument = made->arguments.front().value;
    NodeId syntax;
    if (VariableId variable = body.variableOf(argument))
        syntax = constants_.lookup(variable);
    else if (isConstantExpression(checker_, argument))
        syntax = ast::withoutLabel(db.tree, first);

    TypeId type = checker_.solver.resolve(body[argument].type);
    if (!syntax || db[type].hasVariables || db.diagnostics.hasErrorIn(checker_.rangeOf(syntax)) ||
        db.markers.holdsIdentity(type) || !db.meta.precheckOf(made->callee.decl))
        return;
    calls_.emplace_back(call, db.meta.addThunk(syntax, checker_.decl, {.expected = type, .isClosed = true}));
}

void Prechecks::schedule() const {
    CompilerDB& db = checker_.db;
    Body& body = checker_.body;
    for (auto [call, thunk] : calls_) {
        const Instance& callee = body.as<CallExpr>(call).callee;
        db.meta.deferCall({db.meta.precheckOf(callee.decl), callee.args}, {thunk}, body[call].range);
    }
    checkEntriesOfActivations(db, body, calls_);
}

} // namespace jade

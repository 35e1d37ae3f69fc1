// Finds the expressions during which code of the program can run. Lowering borrows from a shared object only across
// the others, so to miss one here is a use after free.

#include "frontend/check/checks.h"

namespace jade {
namespace {

/// Whether an expression can run code by itself, whatever its operands do.
bool runsCodeItself(const CompilerDB& db, const Expr& expr) {
    switch (expr.kind()) {
    case ExprKind::Error:
    case ExprKind::Number:
    case ExprKind::Text:
    case ExprKind::Known:
    case ExprKind::Variable:
    case ExprKind::Aggregate:
    case ExprKind::List:
    case ExprKind::Field:
    case ExprKind::Element:
    case ExprKind::Unary:
    case ExprKind::Binary:
    case ExprKind::Cast:
    case ExprKind::ToDyn:
    case ExprKind::Widen:
    case ExprKind::Absurd:
    case ExprKind::Lambda: return false;
    case ExprKind::Evaluate: {
        // The default of a parameter or field is a function. A constant and a `meta` expression are data by then.
        DeclId decl = expr.as<EvaluateExpr>().definition.decl;
        return decl && db[decl].kind != DeclKind::Constant && db[decl].kind != DeclKind::Thunk;
    }
    // The rest are calls, or have variables or statements, whose end may run a `Drop` method. For a new kind of
    // expression, this is the safe answer.
    default: return true;
    }
}

/// Whether an expression makes a value that can hold, or be, one with a `Drop` method.
bool makesHolder(const Expr& expr) {
    return llvm::is_contained({ExprKind::Aggregate, ExprKind::List, ExprKind::ToDyn, ExprKind::Lambda}, expr.kind());
}

class Marker {
public:
    Marker(const CompilerDB& db, Body& body)
        : db_(db), body_(body), isVisited_(body.exprs.size()), leavesTemporary_(body.exprs.size()) {}

    void visit(ExprId id) {
        if (isVisited_[id.index]) return;
        isVisited_[id.index] = true;
        Expr& expr = body_[id];
        expr.runsCode = runsCodeItself(db_, expr);
        leavesTemporary_[id.index] = makesHolder(expr);
        for (ExprId operand : expr.operands()) {
            visit(operand);
            expr.runsCode |= body_[operand].runsCode;
            if (leavesTemporary_[operand.index]) leavesTemporary_[id.index] = true;
        }
        // The temporaries on the right of `&&` and `||` end there, and not with the statement.
        if (const auto* binary = expr.tryAs<BinaryExpr>(); binary && binary->isShortCircuit())
            expr.runsCode |= leavesTemporary_[binary->right.index];
    }

private:
    const CompilerDB& db_;
    Body& body_;
    std::vector<bool> isVisited_;
    /// For each expression: whether it or an operand leaves a temporary whose end may run a `Drop` method.
    std::vector<bool> leavesTemporary_;
};

} // namespace

void markCodeThatRuns(const CompilerDB& db, Body& body) {
    Marker marker(db, body);
    for (ExprId id : body.exprs.ids()) marker.visit(id);
}

} // namespace jade

// Finds the expressions during which code of the program can run. Lowering borrows from a shared object only across
// the others, so to miss one here is a use after free.

#include "frontend/check/checks.h"

namespace jade {
namespace {

/// Whether an expression is lowered to a call.
bool isCall(const CompilerDB& db, const Expr& expr) {
    // The default of a parameter or field is a function. A constant and a `meta` expression are data by then.
    if (expr.kind == ExprKind::Evaluate && expr.instance.decl)
        return db[expr.instance.decl].kind != DeclKind::Constant && db[expr.instance.decl].kind != DeclKind::Thunk;
    return expr.kind >= ExprKind::Subscript && expr.kind <= ExprKind::CallValue;
}

/// Whether it makes a value that can hold, or be, one with a `Drop` method.
bool makesHolder(const Expr& expr) {
    return llvm::is_contained({ExprKind::Aggregate, ExprKind::List, ExprKind::ToDyn, ExprKind::Lambda}, expr.kind);
}

class Marker {
public:
    Marker(const CompilerDB& db, Body& body)
        : db_(db), body_(body), isVisited_(body.exprs.size()), leavesTemporary_(body.exprs.size()) {}

    void visit(ExprId id) {
        if (isVisited_[id.index]) return;
        isVisited_[id.index] = true;
        Expr& expr = body_[id];
        // From Sequence on, an expression has variables or statements, whose end may run a `Drop` method.
        expr.runsCode = isCall(db_, expr) || expr.kind >= ExprKind::Sequence;
        leavesTemporary_[id.index] = makesHolder(expr);
        for (ExprId operand : expr.operands) {
            visit(operand);
            expr.runsCode |= body_[operand].runsCode;
            if (leavesTemporary_[operand.index]) leavesTemporary_[id.index] = true;
        }
        // The temporaries on the right of `&&` and `||` end there, and not with the statement.
        if (expr.kind == ExprKind::Binary && (expr.op == Tok::AmpAmp || expr.op == Tok::PipePipe))
            expr.runsCode |= leavesTemporary_[expr.operands[1].index];
    }

private:
    const CompilerDB& db_;
    Body& body_;
    std::vector<bool> isVisited_;
    std::vector<bool> leavesTemporary_;
};

} // namespace

void markCodeThatRuns(const CompilerDB& db, Body& body) {
    Marker marker(db, body);
    for (ExprId id : body.exprs.ids()) marker.visit(id);
}

} // namespace jade

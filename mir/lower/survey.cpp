// All that a survey needs of most code is which specialisations it calls.

#include "mir/lower/specializer.h"

namespace jade::mir {

bool Specializer::needsOnlyItsCalls(const Body& body) {
    auto [known, isNew] = plainBodies_.try_emplace(&body);
    if (!isNew) return known->second;
    return known->second = llvm::none_of(body.exprs, [&](const Expr& expr) {
               // These make tables, thunks or values, which lead to further code.
               using enum ExprKind;
               if (llvm::is_contained({Known, CallC, ToDyn, Handle, Scope, Arena}, expr.kind)) return true;
               if (expr.kind == Evaluate) return db_[expr.instance.decl].kind == DeclKind::Thunk;
               if (expr.kind == Aggregate) return bool(db_.policiesOf(expr.type).dropMethod);
               return expr.kind == Call && db_.intrinsicOf(expr.instance.decl) == Intrinsic::newHandler;
           });
}

void Specializer::askForCalls(const Body& body, const Instance& instance) {
    for (const Expr& expr : body.exprs) {
        if (expr.kind != ExprKind::Call && expr.kind != ExprKind::Subscript && expr.kind != ExprKind::Evaluate)
            continue;
        const Decl& decl = db_[expr.instance.decl];
        if (db_[decl.parent].kind == DeclKind::Service && expr.kind == ExprKind::Call) continue;
        Instance callee{expr.instance.decl, db_.types.substituteAll(expr.instance.args, instance.args)};
        if (decl.kind == DeclKind::Constant) {
            constantFor(callee, expr.range);
            continue;
        }
        if (expr.kind != ExprKind::Evaluate) callee = resolve(callee);
        bool isNeverCalled = db_[db_[callee.decl].parent].kind == DeclKind::Protocol && callee.args[0] == Types::Never;
        if (!isNeverCalled && !db_.intrinsicOf(callee.decl) && !dispatchSlot(callee)) functionFor(callee, expr.range);
    }
}

} // namespace jade::mir

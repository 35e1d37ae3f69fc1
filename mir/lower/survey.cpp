// All that a survey needs of most code is which specialisations it calls.

#include "mir/lower/specializer.h"

namespace jade::mir {
namespace {

/// These lead to further code, or give the program a feature.
constexpr std::array RevealingIntrinsics{Intrinsic::newHandler, Intrinsic::handlerIdentities,
                                         Intrinsic::newContext, Intrinsic::weakHandle,
                                         Intrinsic::spawn,      Intrinsic::callWithin};

} // namespace

const Specializer::Digest& Specializer::digestOf(const Body& body) {
    auto [known, isNew] = digests_.try_emplace(&body);
    Digest& digest = known->second;
    if (!isNew) return digest;
    using enum ExprKind;
    // These make tables, thunks or values, which lead to further code.
    auto mustBeLowered = [&](const Expr& expr) {
        if (llvm::is_contained({Known, CallC, ToDyn, Handle, Scope, Arena}, expr.kind())) return true;
        if (expr.kind() == Evaluate) return db_[expr.instance()->decl].kind == DeclKind::Thunk;
        if (expr.kind() == Aggregate) return bool(db_.policies.of(expr.type).dropMethod);
        auto intrinsic = expr.kind() == Call ? db_.library.intrinsicOf(expr.instance()->decl) : std::nullopt;
        return intrinsic && llvm::is_contained(RevealingIntrinsics, *intrinsic);
    };
    llvm::SmallDenseSet<TypeId, 32> seen{body[Body::Outermost].type};
    for (const Expr& expr : body.exprs) {
        if (seen.insert(expr.type).second) digest.firstOfEachType.push_back(&expr);
        if (!isSurvey_) continue;
        digest.needsOnlyItsCalls &= !mustBeLowered(expr);
        if (expr.kind() == Call || expr.kind() == Subscript || expr.kind() == Evaluate) digest.calls.push_back(&expr);
    }
    return digest;
}

void Specializer::askForCalls(const Body& body, const Instance& instance) {
    for (const Expr& expr : llvm::make_pointee_range(digestOf(body).calls)) {
        const Decl& decl = db_[expr.instance()->decl];
        if (db_[decl.parent].kind == DeclKind::Service && expr.kind() == ExprKind::Call) continue;
        Instance callee{expr.instance()->decl, db_.types.substituteAll(expr.instance()->args, instance.args)};
        if (decl.kind == DeclKind::Constant) {
            constantFor(callee, expr.range);
            continue;
        }
        if (expr.kind() != ExprKind::Evaluate) callee = resolve(callee);
        bool isNeverCalled = db_[db_[callee.decl].parent].kind == DeclKind::Protocol && callee.args[0] == Types::Never;
        if (!isNeverCalled && !db_.library.intrinsicOf(callee.decl) && !dispatchSlot(callee))
            functionFor(callee, expr.range);
    }
}

} // namespace jade::mir

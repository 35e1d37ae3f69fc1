// A *survey* finds the specialisations and the features that a program needs, without making most of its code.
// `jadec check` runs one for the errors that show only in a specialisation. So does a release build, once it has met a
// feature that it was not made with.
//
// Most bodies are *simple*: all the code that they need is that of their targets (`targets.h`). A survey requests those
// targets with the functions that lowering uses, and lowers every other body in full. Two things keep it complete:
// - A kind of expression is not simple unless `isSimple` lists it, so a new kind needs no change here.
// - When a build lowers a simple body, `functionFor` checks that the body requests nothing but its targets.

#include "mir/lower/specializer.h"

namespace jade::mir {
namespace {

/// Whether lowering an expression requests no code but that of its target. Its operands do not count.
bool isSimple(CompilerDB& db, const Expr& expr) {
    switch (expr.kind()) {
    case ExprKind::Number:
    case ExprKind::Text:
    case ExprKind::Variable:
    case ExprKind::List:
    case ExprKind::CallValue:
    case ExprKind::Field:
    case ExprKind::Element:
    case ExprKind::Subscript:
    case ExprKind::Unary:
    case ExprKind::Binary:
    case ExprKind::Cast:
    case ExprKind::Widen:
    case ExprKind::Absurd:
    case ExprKind::Sequence:
    case ExprKind::Block:
    case ExprKind::Bind:
    case ExprKind::Test:
    case ExprKind::Conditions:
    case ExprKind::Assign:
    case ExprKind::If:
    case ExprKind::While:
    case ExprKind::ForRange:
    case ExprKind::ForList:
    case ExprKind::Match:
    case ExprKind::Arm:
    case ExprKind::Try:
    case ExprKind::Catch:
    case ExprKind::Lend:
    case ExprKind::Return:
    case ExprKind::Throw:
    case ExprKind::Break:
    case ExprKind::Continue:
    // The code of a lambda is part of the same body.
    case ExprKind::Lambda: return true;
    // A value of meta code can hold functions.
    case ExprKind::Evaluate: return db[expr.as<EvaluateExpr>().definition.decl].kind != DeclKind::Thunk;
    // Making an object leads to its `Drop` method.
    case ExprKind::Aggregate: return !db.policies.of(expr.type).dropMethod;
    // This intrinsic makes a record, which leads to the handler's methods.
    case ExprKind::Call: return db.library.intrinsicOf(expr.as<CallExpr>().callee.decl) != Intrinsic::newHandler;
    default: return false;
    }
}

} // namespace

const Specializer::Digest& Specializer::digestOf(const Body& body) {
    auto [known, isNew] = digests_.try_emplace(&body);
    Digest& digest = known->second;
    if (!isNew) return digest;
    llvm::SmallDenseSet<TypeId, 32> seen{body[Body::Outermost].type};
    // Lazy lowering has no survey.
    digest.isSimple = !isLazy_;
    for (const Expr& expr : body.exprs) {
        if (seen.insert(expr.type).second) digest.firstOfEachType.push_back(&expr);
        digest.isSimple = digest.isSimple && isSimple(db_, expr);
        if (digest.isSimple && hasTarget(expr)) digest.withTargets.push_back(&expr);
    }
    return digest;
}

void Specializer::requestTargets(const Body& body, const Instance& instance) {
    for (const Expr* expr : digestOf(body).withTargets) {
        Target target = targetOf(*expr, instance.args);
        request(target, expr->range);
    }
}

} // namespace jade::mir

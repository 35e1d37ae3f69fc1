// Finds the target of a call or an evaluation, and requests the code and the features that it needs.

#include "mir/lower/specializer.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade::mir {
namespace {

void noteFeatures(Intrinsic intrinsic, ArrayRef<TypeId> typeArguments, Features& found) {
    switch (intrinsic) {
    case Intrinsic::spawn: found.hasTasks = true; break;
    case Intrinsic::callWithin: found.hasTimeLimits = true; break;
    case Intrinsic::handlerIdentities: found.hasHandlerIdentities = true; break;
    case Intrinsic::newContext: found.hasContexts = true; break;
    case Intrinsic::expectIsolation: found.hasIsolation = true; break;
    case Intrinsic::weakHandle: found.observers.weakTargets.insert(typeArguments.front()); break;
    default: break;
    }
}

} // namespace

Target Specializer::targetOf(const Expr& expr, ArrayRef<TypeId> typeArguments) {
    JADE_CHECK(hasTarget(expr), "only a call by name or an evaluation has a target");
    Instance named{expr.instance()->decl, db_.types.substituteAll(expr.typeArguments(), typeArguments)};
    Target target =
        expr.is<EvaluateExpr>() ? targetOfEvaluation(named, !expr.arguments().empty()) : targetOfCall(named);
    target.named = std::move(named);
    return target;
}

Target Specializer::targetOfEvaluation(const Instance& definition, bool namesSiblings) {
    DeclKind kind = db_[definition.decl].kind;
    if (kind == DeclKind::Thunk) return {Target::Kind::MetaValue, definition};
    if (const Body& body = db_.bodies.of(definition.decl); body.isSound && !namesSiblings) {
        const Expr& code = body[body[Body::Outermost].code];
        if (code.is<NumberExpr>() || code.is<TextExpr>())
            return {.kind = Target::Kind::Literal, .instance = definition, .literal = &code};
    }
    return {kind == DeclKind::Constant ? Target::Kind::Constant : Target::Kind::Function, definition};
}

Target Specializer::targetOfCall(const Instance& named) {
    if (db_[db_[named.decl].parent].kind == DeclKind::Service) return {Target::Kind::Operation, named};
    Instance callee = resolve(named);
    if (auto intrinsic = db_.library.intrinsicOf(callee.decl))
        return {.kind = Target::Kind::Intrinsic, .instance = std::move(callee), .intrinsic = intrinsic};
    return targetOfResolved(std::move(callee));
}

Target Specializer::targetOfResolved(Instance callee) {
    if (db_[db_[callee.decl].parent].kind == DeclKind::Protocol && callee.args.front() == Types::Never)
        return {Target::Kind::Unreachable, std::move(callee)};
    if (auto slot = dispatchSlot(callee))
        return {.kind = Target::Kind::Dispatched, .instance = std::move(callee), .tableSlot = *slot};
    return {Target::Kind::Function, std::move(callee)};
}

void Specializer::request(Target& target, SourceRange use) {
    // A survey makes the same request for each target that an expression names.
    llvm::SaveAndRestore isExpected(mayRequestCode_, mayRequestCode_ || bool(target.named.decl));
    if (target.intrinsic) noteFeatures(*target.intrinsic, target.instance.args, found);
    if (target.named.decl && target.named.decl != target.instance.decl) requestErrorTables(target.instance, use);
    switch (target.kind) {
    case Target::Kind::Function: target.function = functionFor(target.instance, use); break;
    case Target::Kind::Constant: target.constant = constantFor(target.instance, use); break;
    // The code for these two is requested where the handler is bound, or the `dyn` value is made.
    case Target::Kind::Operation:
    case Target::Kind::Dispatched:
    // A body with such a value is always lowered, which requests the functions in the value.
    case Target::Kind::MetaValue:
    case Target::Kind::Intrinsic:
    case Target::Kind::Unreachable:
    case Target::Kind::Literal: break;
    }
}

} // namespace jade::mir

// Follows the receiver of `enter` or `scope` back to where the context comes from.
#include "frontend/check/context_entries.h"

#include "frontend/check/blueprint_values.h"
#include "frontend/check/setting_origins.h"

namespace jade {
namespace {

constexpr StringRef InstancesModule = "jdl::internal::contexts::instances";

bool entersContext(const CompilerDB& db, const Expr& call) {
    return call.kind == ExprKind::Call && (isLibraryDecl(db, call.instance.decl, InstancesModule, "enter") ||
                                           isLibraryDecl(db, call.instance.decl, InstancesModule, "scope"));
}

/// Whether the pattern binds the variable to its whole subject, or to what is in an `Ok`.
bool bindsResult(const CompilerDB& db, const Body& body, PatternId id, VariableId variable) {
    const Pattern& pattern = body[id];
    if (pattern.kind == PatternKind::Bind) return pattern.variable == variable;
    bool isOk = pattern.kind == PatternKind::Variant && pattern.parts.size() == 1 && db[pattern.type].decl &&
                db.decls.isLibrary(db[pattern.type].decl) &&
                db[db[db[pattern.type].decl].members[pattern.index]].name == "Ok";
    return isOk && bindsResult(db, body, pattern.parts[0], variable);
}

/// The expression that gives the variable its only value, if there is one.
ExprId onlyValueOf(const CompilerDB& db, const Body& body, VariableId variable) {
    if (!body[variable].changes.empty()) return {};
    for (const Expr& expr : body.exprs) {
        if (expr.kind == ExprKind::Scope && expr.variable == variable) return expr.operands[0];
        auto binds = [&](const Expr& binder) {
            return binder.pattern && bindsResult(db, body, binder.pattern, variable);
        };
        if ((expr.kind == ExprKind::Bind || expr.kind == ExprKind::Test) && binds(expr)) return expr.operands[0];
        if (expr.kind != ExprKind::Match) continue;
        for (ExprId arm : llvm::drop_begin(expr.operands))
            if (binds(body[arm])) return expr.operands[0];
    }
    return {};
}

/// The expression whose value this one passes on, perhaps out of a `Result`. None if it makes its value itself.
ExprId passedOnFrom(const CompilerDB& db, const Body& body, const Expr& expr) {
    switch (expr.kind) {
    case ExprKind::Variable: return onlyValueOf(db, body, expr.variable);
    case ExprKind::Sequence:
    case ExprKind::Block: return expr.hasValue ? expr.operands.back() : ExprId();
    case ExprKind::Call: {
        StringRef name = db[expr.instance.decl].name;
        bool unwraps =
            db.decls.isLibrary(expr.instance.decl) && (name == "unwrap" || name == "expect" || name == "orThrow");
        return unwraps ? argumentFor(expr, 0) : ExprId();
    }
    case ExprKind::Match: {
        // As after `?`: all arms but one leave.
        ExprId only;
        for (ExprId arm : llvm::drop_begin(expr.operands)) {
            ExprId value = body[arm].operands[0];
            if (body[value].type == Types::Never || body[value].kind == ExprKind::Absurd) continue;
            if (only) return {};
            only = value;
        }
        return only;
    }
    default: return {};
    }
}

/// The expression that makes the context which the call enters.
ExprId sourceOfContext(const CompilerDB& db, const Body& body, const Expr& call) {
    ExprId source = argumentFor(call, 0);
    while (ExprId earlier = passedOnFrom(db, body, body[source])) source = earlier;
    return source;
}

/// If the expression is the handle of a part of the instance that is in `instance`: the name of that part.
StringRef partNamedBy(CompilerDB& db, const Body& body, const Expr& expr, VariableId instance) {
    if (expr.kind != ExprKind::Field) return {};
    const Expr& handles = body[expr.operands[0]];
    if (handles.kind != ExprKind::Field || db[handles.type].kind != TypeKind::Record) return {};
    const Expr& running = body[handles.operands[0]];
    if (running.kind != ExprKind::Variable || running.variable != instance) return {};
    return db[handles.type].names[expr.index];
}

} // namespace

std::vector<EnteredPart> partsEnteredBy(CompilerDB& db, DeclId slot) {
    ArrayRef<DeclId> overrides = overridesInForce(db, slot);
    DeclId decl = overrides.empty() ? slot : overrides.back();
    if (!db.decls.definitionOf(decl) || db.decls.isLibrary(decl)) return {};
    const Body& body = db.bodies.of(decl);
    // The outermost function makes the slot's value, and the next one is its code, which takes the instance first.
    if (!body.isSound || body.isTemplate || body.lambdas.size() < 2) return {};
    VariableId instance = body[LambdaId(1)].parameters[0];
    std::vector<EnteredPart> entries;
    for (const Expr& call : body.exprs) {
        if (!entersContext(db, call) || db[call.instance.args.back()].hasParams) continue;
        StringRef part = partNamedBy(db, body, body[sourceOfContext(db, body, call)], instance);
        if (!part.empty()) entries.push_back({part, call.instance.args.back(), call.range});
    }
    return entries;
}

void checkEntriesOfActivations(CompilerDB& db, const Body& body, ArrayRef<std::pair<ExprId, DeclId>> constantCalls) {
    if (constantCalls.empty()) return;
    for (const Expr& call : body.exprs) {
        if (!entersContext(db, call)) continue;
        ExprId source = sourceOfContext(db, body, call);
        const auto* constant = llvm::find_if(constantCalls, [&](const auto& one) { return one.first == source; });
        if (constant == constantCalls.end()) continue;
        const Instance& activation = body[source].instance;
        DeclId check = db.decls.memberNamed(db[activation.decl].module, "checkEntry");
        if (!check || !db.decls.isLibrary(check)) continue;
        TypeList args = activation.args;
        args.push_back(call.instance.args.back());
        db.meta.deferCall({check, args}, {constant->second}, call.range);
    }
}

} // namespace jade

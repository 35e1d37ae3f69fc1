// Follows the receiver of `enter` or `scope` back to where the context comes from.
#include "frontend/check/context_entries.h"

#include "frontend/check/blueprint_values.h"

namespace jade {
namespace {

constexpr StringRef InstancesModule = "jdl::internal::contexts::instances";

bool entersContext(const CompilerDB& db, const Expr& expr) {
    const auto* call = expr.tryAs<CallExpr>();
    return call && (isLibraryDecl(db, call->callee.decl, InstancesModule, "enter") ||
                    isLibraryDecl(db, call->callee.decl, InstancesModule, "scope"));
}

/// The row of the work that a call of `enter` or `scope` runs.
TypeId rowOfWork(const CompilerDB& db, const Expr& call) {
    const Instance& callee = call.as<CallExpr>().callee;
    for (auto [generic, argument] : llvm::zip(db[callee.decl].generics, callee.args))
        if (db[generic].modifiers.isRow) return argument;
    JADE_UNREACHABLE("`enter` and `scope` have a row parameter");
}

/// Whether the pattern binds the variable to its whole subject, or to what is in an `Ok`.
bool bindsResult(const CompilerDB& db, const Body& body, PatternId id, VariableId variable) {
    const Pattern& pattern = body[id];
    if (const auto* name = pattern.tryAs<BindPattern>()) return name->variable == variable;
    const auto* variant = pattern.tryAs<VariantPattern>();
    DeclId enumDecl = db[pattern.type].decl;
    bool isOk = variant && variant->fields.size() == 1 && enumDecl && db.decls.isLibrary(enumDecl) &&
                db[db[enumDecl].members[variant->variant]].name == "Ok";
    return isOk && bindsResult(db, body, variant->fields.front(), variable);
}

/// The expression that gives the variable its only value, if there is one.
ExprId onlyValueOf(const CompilerDB& db, const Body& body, VariableId variable) {
    if (!body[variable].changes.empty()) return {};
    auto binds = [&](PatternId pattern) { return bindsResult(db, body, pattern, variable); };
    for (const Expr& expr : body.exprs) {
        if (const auto* scope = expr.tryAs<ScopeExpr>(); scope && scope->variable == variable) return scope->value;
        if (const auto* binding = expr.tryAs<BindExpr>(); binding && binds(binding->pattern)) return binding->value;
        if (const auto* test = expr.tryAs<TestExpr>(); test && binds(test->pattern)) return test->subject;
        if (const auto* match = expr.tryAs<MatchExpr>())
            for (ExprId arm : match->arms)
                if (binds(body[arm].pattern())) return match->subject;
    }
    return {};
}

/// The expression whose value this one passes on, perhaps out of a `Result`. None if it makes its value itself.
ExprId passedOnFrom(const CompilerDB& db, const Body& body, const Expr& expr) {
    switch (expr.kind()) {
    case ExprKind::Variable: return onlyValueOf(db, body, expr.as<VariableExpr>().variable);
    case ExprKind::Sequence: return expr.as<SequenceExpr>().value;
    case ExprKind::Block: return expr.as<BlockExpr>().value;
    case ExprKind::Call: {
        DeclId callee = expr.as<CallExpr>().callee.decl;
        StringRef name = db[callee].name;
        bool unwraps = db.decls.isLibrary(callee) && (name == "unwrap" || name == "expect" || name == "orThrow");
        return unwraps ? valueInSlot(expr.arguments(), 0) : ExprId();
    }
    case ExprKind::Match: {
        // As after `?`: all arms but one leave.
        ExprId only;
        for (ExprId arm : expr.as<MatchExpr>().arms) {
            ExprId value = body.as<ArmExpr>(arm).body;
            if (body[value].type == Types::Never || body[value].is<AbsurdExpr>()) continue;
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
    ExprId source = valueInSlot(call.arguments(), 0);
    while (ExprId earlier = passedOnFrom(db, body, body[source])) source = earlier;
    return source;
}

/// If the expression is the handle of a part of the instance that is in `instance`: the name of that part.
StringRef partNamedBy(CompilerDB& db, const Body& body, const Expr& expr, VariableId instance) {
    // That is `instance.handles.part`, where the handles are a record.
    const auto* part = expr.tryAs<FieldExpr>();
    const auto* handles = part ? body[part->base].tryAs<FieldExpr>() : nullptr;
    if (!handles || body.variableOf(handles->base) != instance) return {};
    const Type& record = db[body[part->base].type];
    return record.kind == TypeKind::Record ? record.names[part->field] : StringRef();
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
        if (!entersContext(db, call) || db[rowOfWork(db, call)].hasParams) continue;
        StringRef part = partNamedBy(db, body, body[sourceOfContext(db, body, call)], instance);
        if (!part.empty()) entries.push_back({part, rowOfWork(db, call), call.range});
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
        const Instance& activation = body.as<CallExpr>(source).callee;
        DeclId check = db.decls.memberNamed(db[activation.decl].module, "checkEntry");
        if (!check || !db.decls.isLibrary(check)) continue;
        TypeList args = activation.args;
        args.push_back(rowOfWork(db, call));
        db.meta.deferCall({check, args}, {constant->second}, call.range);
    }
}

} // namespace jade

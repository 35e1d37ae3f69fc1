// Finds the lambdas that may borrow move-only variables, as in `names.map((name) => folder.path + name)`.
//
// Such a lambda is written as an argument, and must not outlive the call. No signature promises that, so this pass
// reads the callee's code. A function value is *only called* if each use of it
// - calls it,
// - passes it to a named function in which that parameter is only called, or
// - puts it into a variable or a closure which is only called.
// Any other use may keep it. So may a callee whose code is not known here, such as a protocol's method.

#include "frontend/check/checks.h"

#include <map>
#include <set>

namespace jade {
namespace {

class OnlyCalledSearch {
public:
    explicit OnlyCalledSearch(CompilerDB& db) : db_(db) {}

    bool parameterIsOnlyCalled(DeclId function, uint32_t slot) {
        if (auto intrinsic = db_.library.intrinsicOf(function)) return onlyCallsItsArgument(*intrinsic);
        const Decl& decl = db_[function];
        if (decl.kind != DeclKind::Function || decl.modifiers.isBroken || db_[decl.parent].isInterface() ||
            !db_.decls.definitionOf(function))
            return false;
        // A body that is still being checked has all its uses once it has its code. A template never has all.
        const Body& body = db_.bodies.of(function);
        if (body.lambdas.size() == 0 || !body[Body::Outermost].code || body.isTemplate) return false;
        ArrayRef<VariableId> parameters = body[Body::Outermost].parameters;
        return slot < parameters.size() && variableIsOnlyCalled(body, parameters[slot]);
    }

private:
    /// The ways from a value to the code that uses it, in one body.
    struct Uses {
        /// For each expression, those that have it as an operand.
        DenseMap<ExprId, SmallVector<ExprId, 1>> users;
        /// For each variable, the expressions that read it and the closures that capture it.
        DenseMap<VariableId, SmallVector<ExprId, 2>> holders;
    };

    static bool onlyCallsItsArgument(Intrinsic intrinsic) {
        return intrinsic == Intrinsic::callLocked || intrinsic == Intrinsic::callCatching ||
               intrinsic == Intrinsic::callWithin;
    }

    const Uses& usesIn(const Body& body) {
        auto [known, isNew] = uses_.try_emplace(&body);
        Uses& uses = known->second;
        if (!isNew) return uses;
        for (ExprId id : body.exprs.ids()) {
            for (ExprId operand : body[id].operands()) uses.users[operand].push_back(id);
            if (VariableId variable = body.variableOf(id)) uses.holders[variable].push_back(id);
            if (const auto* closure = body[id].tryAs<LambdaExpr>())
                for (VariableId captured : body[closure->lambda].captures) uses.holders[captured].push_back(id);
        }
        return uses;
    }

    /// A variable that the search has met before adds nothing: any use that keeps it ends the whole search.
    bool variableIsOnlyCalled(const Body& body, VariableId variable) {
        if (!visited_.emplace(&body, variable.index).second) return true;
        return !body[variable].kept && llvm::all_of(usesIn(body).holders.lookup(variable),
                                                    [&](ExprId holder) { return valueIsOnlyCalled(body, holder); });
    }

    bool valueIsOnlyCalled(const Body& body, ExprId value) {
        // A local function can pass itself on under the name that it has in its own code.
        if (const auto* closure = body[value].tryAs<LambdaExpr>())
            for (const Neighbour& neighbour : body[closure->lambda].neighbours)
                if (!variableIsOnlyCalled(body, neighbour.variable)) return false;
        // An expression that is no operand is the result of a function.
        auto users = usesIn(body).users.lookup(value);
        return !users.empty() && llvm::all_of(users, [&](ExprId user) { return onlyCalls(body, user, value); });
    }

    bool onlyCalls(const Body& body, ExprId user, ExprId value) {
        const Expr& expr = body[user];
        switch (expr.kind()) {
        case ExprKind::CallValue: return expr.as<CallValueExpr>().function == value;
        case ExprKind::Call:
            return llvm::all_of(expr.arguments(), [&](const BoundArgument& argument) {
                return argument.value != value || parameterIsOnlyCalled(expr.instance()->decl, argument.slot);
            });
        case ExprKind::Bind: {
            const auto* name = body[expr.pattern()].tryAs<BindPattern>();
            return name && variableIsOnlyCalled(body, name->variable);
        }
        // These pass on the lambda that adapts a function's row.
        case ExprKind::Widen:
        case ExprKind::Sequence: return valueIsOnlyCalled(body, user);
        default: return false;
        }
    }

    CompilerDB& db_;
    std::map<const Body*, Uses> uses_;
    std::set<std::pair<const Body*, uint32_t>> visited_;
};

} // namespace

void findBorrowingLambdas(CompilerDB& db, Body& body, llvm::function_ref<bool(TypeId)> isMoveOnly) {
    auto capturesMoveOnly = [&](const Lambda& lambda) {
        return llvm::any_of(lambda.captures, [&](VariableId captured) { return isMoveOnly(body[captured].type); });
    };
    if (llvm::none_of(body.lambdas, capturesMoveOnly)) return;
    for (const Expr& call : body.exprs) {
        if (!call.is<CallExpr>()) continue;
        for (auto [value, slot] : call.arguments()) {
            const auto* closure = body[value].tryAs<LambdaExpr>();
            if (!closure) continue;
            Lambda& lambda = body[closure->lambda];
            if (!capturesMoveOnly(lambda)) continue;
            // The library answers for a lambda that it writes for an intrinsic, as for raw memory. A task's function
            // holds the list that takes its result in this way.
            DeclId callee = call.instance()->decl;
            lambda.isBorrowing =
                db.library.intrinsicOf(callee) || OnlyCalledSearch(db).parameterIsOnlyCalled(callee, slot);
            if (!lambda.isBorrowing) lambda.keptBy = callee;
        }
    }
}

} // namespace jade

// `defer { ... }`. See defers.h.

#include "frontend/check/forms/defers.h"

#include "frontend/check/forms/branches.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// Finds what crosses the edge of a `defer` block. It is made before the block is checked, since the nodes of the block
/// are those that are added after that.
class DeferEdge {
public:
    explicit DeferEdge(BodyChecker& checker)
        : checker_(checker), body_(checker.body), firstExpr_(body_.exprs.size()),
          firstVariable_(body_.variables.size()) {}

    /// Lists the outer variables and supplies that the block uses in `function`, and reports what would leave it.
    void collectInto(Lambda& function) {
        auto inside = llvm::seq<uint32_t>(firstExpr_, body_.exprs.size());
        for (uint32_t index : inside) noteInnerSupplies(body_[ExprId(index)]);
        for (uint32_t index : inside) {
            const Expr& expr = body_[ExprId(index)];
            if (const auto* use = expr.tryAs<VariableExpr>()) useVariable(function, use->variable);
            if (const auto* closure = expr.tryAs<LambdaExpr>())
                for (VariableId captured : body_[closure->lambda].captures) useVariable(function, captured);
            if (const auto* exit = expr.tryAs<ReturnExpr>(); exit && exit->function == function.parent)
                reportReturn(expr.range);
            for (const Need& need : expr.needs())
                if (need.supply && !innerSupplies_.contains(need.supply)) useSupply(function, need, expr.range);
        }
    }

private:
    void noteInnerSupplies(const Expr& expr) {
        if (const auto* clause = expr.tryAs<CatchExpr>()) innerSupplies_.insert(clause->supply);
        if (const auto* handle = expr.tryAs<HandleExpr>()) innerSupplies_.insert(handle->supply);
        if (const auto* closure = expr.tryAs<LambdaExpr>())
            for (const Need& offered : body_[closure->lambda].supplies) innerSupplies_.insert(offered.supply);
    }

    void useVariable(Lambda& function, VariableId variable) const {
        if (variable.index < firstVariable_ && !llvm::is_contained(function.captures, variable))
            function.captures.push_back(variable);
    }

    void useSupply(Lambda& function, const Need& need, SourceRange range) {
        refuseThrow(checker_.solver.resolve(need.entry), range);
        if (llvm::none_of(function.supplies, [&](const Need& known) { return known.supply == need.supply; }))
            function.supplies.push_back(need);
    }

    void refuseThrow(TypeId entry, SourceRange range) {
        CompilerDB& db = checker_.db;
        Solver& solver = checker_.solver;
        if (db[entry].hasError || db[entry].kind == TypeKind::Nominal || db.diagnostics.hasErrorIn(range)) return;
        if (db[entry].kind == TypeKind::Throw) {
            std::string error = solver.show(db[entry].args[0]);
            db.report(Diag::LeavesDefer, range, fmt::format("a thrown `{}`", error))
                .note("the block also runs while another error is on its way out")
                .fix("catch it inside the block: `try {{ ... }} catch e: {} {{ ... }}`", error);
        } else if (solver.solve(checker_.types.row(entry), db.signatures.typeOf(db.items.sync)) != Verdict::Yes) {
            // A row that is `Sync` has only services.
            db.report(Diag::LeavesDefer, range, fmt::format("a throw from the row `{}`", solver.show(entry)))
                .note("`{}` can stand for a row with a `Throw`", solver.show(entry))
                .fix("name the services in its place, or give it the bound `Sync`, which rules out throws");
        }
    }

    void reportReturn(SourceRange range) {
        CompilerDB& db = checker_.db;
        if (db.diagnostics.hasErrorIn(range)) return;
        if (db.sources.text(range).starts_with("return"))
            db.report(Diag::LeavesDefer, range, "`return`")
                .fix("to skip the rest of the block, put that rest in an `if`");
        else
            db.report(Diag::LeavesDefer, range, "`?`").fix("handle both cases with `match` or `if val`");
    }

    BodyChecker& checker_;
    Body& body_;
    uint32_t firstExpr_;
    uint32_t firstVariable_;
    DenseSet<SupplyId> innerSupplies_;
};

} // namespace

ExprId checkDefer(BodyChecker& checker, NodeId node) {
    auto syntax = checker.db.tree.as<ast::Defer>(node);
    DeferEdge edge(checker);
    Loop barrier{.isDefer = true};
    ExprId code = checker.statement([&] {
        return checker.scopes.withinLoop(barrier, [&] { return checkBranch(checker, syntax.body, Types::Unit); });
    });

    Lambda function{.type = checker.types.function({}, Types::Unit, Types::EmptyRow),
                    .range = syntax.range,
                    .parent = checker.scopes.function(),
                    .code = code,
                    .isDeferred = true};
    edge.collectInto(function);
    return checker.body.add(Types::Unit, syntax.range, DeferExpr{code, checker.body.lambdas.add(std::move(function))});
}

} // namespace jade

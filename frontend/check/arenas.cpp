// Checks the body of a `with Storage.arena`. Nothing in an arena may point outside it, or the other way round. So only
// plain values cross its edge, and they cross as copies. This pass reports the others, and lists what lowering has to
// copy.

#include "frontend/check/checks.h"

namespace jade {
namespace {

class ArenaChecker {
public:
    ArenaChecker(CompilerDB& db, Body& body, ArenaBlock block)
        : db_(db), body_(body), block_(block), arena_(body.as<ArenaExpr>(block.arena)) {}

    void run() {
        // The expressions of a block are those that were made while it was checked.
        auto inside = llvm::map_range(llvm::seq(block_.firstExpr.index, block_.arena.index),
                                      [](uint32_t index) { return ExprId(index); });
        for (ExprId id : inside) noteSuppliesAndCalls(body_[id]);
        for (ExprId id : inside) checkCrossings(id);

        ExprId value = arena_.body;
        while (body_[value].is<BlockExpr>() && body_.as<BlockExpr>(value).value)
            value = body_.as<BlockExpr>(value).value;
        requirePlain(body_[block_.arena].type, true, body_[value].range, "the block's value");
    }

private:
    bool isOuter(VariableId variable) const { return variable < block_.firstVariable; }

    /// Finds the supplies that the block makes itself, the captures of its lambdas, and the calls that run outside.
    void noteSuppliesAndCalls(Expr& expr) {
        if (const auto* clause = expr.tryAs<CatchExpr>()) innerSupplies_.insert(clause->supply);
        if (const auto* handle = expr.tryAs<HandleExpr>()) innerSupplies_.insert(handle->supply);
        if (const auto* closure = expr.tryAs<LambdaExpr>()) {
            for (const Need& offered : body_[closure->lambda].supplies) innerSupplies_.insert(offered.supply);
            for (VariableId captured : body_[closure->lambda].captures)
                if (isOuter(captured)) useOuterVariable(captured, expr.range);
        }
        if (const auto* call = expr.tryAs<CallExpr>(); call && isOnOuterResource(*call)) runOutside(expr);
    }

    void checkCrossings(ExprId id) {
        const Expr& expr = body_[id];
        if (VariableId used = body_.variableOf(id); used && isOuter(used) && !receivers_.contains(id))
            useOuterVariable(used, expr.range);
        if (const auto* exit = expr.tryAs<ReturnExpr>(); exit && exit->function == arena_.function)
            requirePlain(body_[exit->value].type, true, expr.range, "the returned value");
        for (const Need& need : expr.needs())
            if (!innerSupplies_.contains(need.supply)) useOuterSupply(need, expr.range);
    }

    bool isOnOuterResource(const CallExpr& call) {
        if (call.arguments.empty() || !db_.decls.hasSelf(call.callee.decl)) return false;
        ExprId receiver = call.arguments.front().value;
        VariableId variable = body_.variableOf(receiver);
        return variable && isOuter(variable) && !body_[variable].isCell &&
               !db_.provides.matching(body_[receiver].type, db_.items.resource).empty();
    }

    /// The method of an outer resource runs where that resource lives.
    void runOutside(Expr& expr) {
        auto& call = expr.as<CallExpr>();
        receivers_.insert(call.arguments.front().value);
        ++call.arenasLeft;
        StringRef name = db_[call.callee.decl].name;
        for (const BoundArgument& argument : llvm::drop_begin(call.arguments))
            requirePlain(body_[argument.value].type, false, body_[argument.value].range,
                         fmt::format("this argument of `{}`", name));
        requirePlain(expr.type, false, expr.range, fmt::format("the result of `{}`", name));
        for (const Need& need : call.needs) {
            if (db_[need.entry].kind == TypeKind::Throw)
                requirePlain(need.entry, false, expr.range, fmt::format("the error of `{}`", name));
            else
                refuse(expr.range, fmt::format("`{}`", db_.printer.show(need.entry)))
                    .note("`{}` runs outside, since it is a method of an outer resource", name);
        }
    }

    void useOuterVariable(VariableId id, SourceRange range) {
        if (llvm::is_contained(arena_.outerVariables, id)) return;
        arena_.outerVariables.push_back(id);
        const Variable& variable = body_[id];
        std::string name = fmt::format("`{}`", variable.name);
        if (variable.isCell)
            refuse(range, name)
                .note("it is a `var` that a closure captures")
                .fix("copy it into a `val` before the arena");
        else
            requirePlain(variable.type, false, range, name);
    }

    void useOuterSupply(const Need& need, SourceRange range) {
        if (llvm::any_of(arena_.outerNeeds, [&](const Need& known) { return known.supply == need.supply; })) return;
        arena_.outerNeeds.push_back(need);
        // All that the supply holds crosses, even where the code needs only one entry of a computed row.
        for (TypeId entry : db_[db_.types.row(body_.supplies[need.supply])].args) {
            bool isThrow = db_[entry].kind == TypeKind::Throw;
            requirePlain(
                entry, isThrow, range,
                isThrow ? fmt::format("a thrown `{}`", db_.printer.show(db_[entry].args[0]))
                        : fmt::format("the {} `{}`", db_.decls.describe(db_[entry].decl), db_.printer.show(entry)));
        }
    }

    void requirePlain(TypeId type, bool mayHoldObjects, SourceRange range, const std::string& what) {
        TypeId obstacle = db_.markers.obstacleToPlain(type, mayHoldObjects);
        if (!obstacle) return;
        Diagnostic& error = refuse(range, what);
        if (db_.is(type, DeclKind::Service))
            error.note("its handler runs outside, so its operations may take and give only plain values");
        else if (obstacle != type && db_[type].kind != TypeKind::Throw)
            error.note("it is a `{}`", db_.printer.show(type));
        error.note("{}", db_.markers.explainObstacle(obstacle));
    }

    Diagnostic& refuse(SourceRange range, const std::string& what) {
        return db_.report(Diag::NotPlain, range, what).label(body_[arena_.region].range, "the arena begins here");
    }

    CompilerDB& db_;
    Body& body_;
    ArenaBlock block_;
    ArenaExpr& arena_;
    DenseSet<SupplyId> innerSupplies_;
    /// The outer resources whose methods are called. They stay outside, so they need not be plain.
    DenseSet<ExprId> receivers_;
};

} // namespace

void checkArena(CompilerDB& db, Body& body, ArenaBlock block) { ArenaChecker(db, body, block).run(); }

} // namespace jade

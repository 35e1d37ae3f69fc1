// An arena is a closed universe: only plain values cross its edge, and they cross as copies.
#include "frontend/check/checks.h"

namespace jade {
namespace {

class ArenaChecker {
public:
    ArenaChecker(CompilerDB& db, Body& body, ArenaBlock block)
        : db_(db), body_(body), block_(block), arena_(body[block.arena]) {}

    void run() {
        // The expressions of a block are those that were made while it was checked.
        auto inside = llvm::map_range(llvm::seq(block_.firstExpr.index, block_.arena.index),
                                      [](uint32_t index) { return ExprId(index); });
        for (ExprId id : inside) survey(body_[id]);
        for (ExprId id : inside) {
            const Expr& expr = body_[id];
            if (expr.kind == ExprKind::Variable && isOuter(expr.variable) && !receivers_.contains(id))
                mention(expr.variable, expr.range);
            if (expr.kind == ExprKind::Return && expr.lambda == arena_.lambda)
                requirePlain(body_[expr.operands[0]].type, true, expr.range, "the returned value");
            for (const Need& need : expr.needs)
                if (!innerSupplies_.contains(need.supply)) pass(need, expr.range);
        }
        ExprId value = arena_.operands[1];
        while (body_[value].kind == ExprKind::Block && body_[value].hasValue) value = body_[value].operands.back();
        requirePlain(arena_.type, true, body_[value].range, "the block's value");
    }

private:
    bool isOuter(VariableId variable) const { return variable < block_.firstVariable; }

    void survey(Expr& expr) {
        if (expr.supply) innerSupplies_.insert(expr.supply);
        if (expr.kind == ExprKind::Lambda) {
            for (const Need& offered : body_[expr.lambda].supplies) innerSupplies_.insert(offered.supply);
            for (VariableId captured : body_[expr.lambda].captures)
                if (isOuter(captured)) mention(captured, expr.range);
        }
        if (expr.kind != ExprKind::Call || expr.operands.empty() || !db_.decls.hasSelf(expr.instance.decl)) return;
        const Expr& receiver = body_[expr.operands[0]];
        if (receiver.kind == ExprKind::Variable && isOuter(receiver.variable) && !body_[receiver.variable].isCell &&
            !db_.provides.matching(receiver.type, db_.items.resource).empty())
            runOutside(expr);
    }

    /// The method of an outer resource runs where that resource lives.
    void runOutside(Expr& call) {
        receivers_.insert(call.operands[0]);
        ++call.bits;
        StringRef name = db_[call.instance.decl].name;
        for (ExprId argument : llvm::drop_begin(call.operands))
            requirePlain(body_[argument].type, false, body_[argument].range,
                         fmt::format("this argument of `{}`", name));
        requirePlain(call.type, false, call.range, fmt::format("the result of `{}`", name));
        for (const Need& need : call.needs) {
            if (db_[need.entry].kind == TypeKind::Throw)
                requirePlain(need.entry, false, call.range, fmt::format("the error of `{}`", name));
            else
                refuse(call.range, fmt::format("`{}`", db_.printer.show(need.entry)))
                    .note("`{}` runs outside, since it is a method of an outer resource", name);
        }
    }

    void mention(VariableId id, SourceRange range) {
        if (llvm::is_contained(arena_.slots, id.index)) return;
        arena_.slots.push_back(id.index);
        const Variable& variable = body_[id];
        std::string name = fmt::format("`{}`", variable.name);
        if (variable.isCell)
            refuse(range, name)
                .note("it is a `var` that a closure captures")
                .fix("copy it into a `val` before the arena");
        else
            requirePlain(variable.type, false, range, name);
    }

    void pass(const Need& need, SourceRange range) {
        if (llvm::any_of(arena_.needs, [&](const Need& known) { return known.supply == need.supply; })) return;
        arena_.needs.push_back(need);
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
        return db_.report(Diag::NotPlain, range, what).label(body_[arena_.operands[0]].range, "the arena begins here");
    }

    CompilerDB& db_;
    Body& body_;
    ArenaBlock block_;
    Expr& arena_;
    DenseSet<SupplyId> innerSupplies_;
    DenseSet<ExprId> receivers_;
};

} // namespace

void checkArena(CompilerDB& db, Body& body, ArenaBlock block) { ArenaChecker(db, body, block).run(); }

} // namespace jade

// While `&place` lends a place to a pattern, the pattern's variables point into it. Any other use of the place could
// free what they point to, or make a copy that their changes would show through. This pass refuses such uses:
//
//     for x in &xs { xs.push(x) }
//
// A field of a shared object and a captured `var` can also be reached under other names. Lowering locks those, so
// that such a use traps. For them, this pass only reports early the uses that would trap.

#include "frontend/check/checks.h"
#include "frontend/check/places.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade {
namespace {

class LentPlaceChecker {
public:
    LentPlaceChecker(CompilerDB& db, const Body& body) : db_(db), body_(body) {}

    void visit(ExprId id) {
        const Expr& expr = body_[id];
        if (expr.is<VariableExpr>() || expr.isStep()) return visitPlace(id);
        switch (expr.kind()) {
        case ExprKind::Match: return visitMatch(expr.as<MatchExpr>());
        case ExprKind::Test: return visitTest(expr.as<TestExpr>());
        case ExprKind::ForList: return visitFor(expr.as<ForListExpr>());
        case ExprKind::While: return visitBranch(expr.as<WhileExpr>().condition, expr.as<WhileExpr>().body);
        case ExprKind::If:
            for (auto [condition, code] : expr.as<IfExpr>().branches) visitBranch(condition, code);
            if (ExprId otherwise = expr.as<IfExpr>().otherwise) visit(otherwise);
            return;
        case ExprKind::Lambda: return visitLambda(body_[expr.as<LambdaExpr>().lambda]);
        default: break;
        }
        for (ExprId operand : expr.operands()) visit(operand);
        if (const auto* arena = expr.tryAs<ArenaExpr>())
            checkWholeUses(arena->outerVariables, expr.range,
                           "an arena copies the whole of each variable that it uses");
    }

private:
    struct Loan {
        ExprId place;
        VariableId root;
        /// The steps to the place. If it lies in a shared object, they end at that object's field, which is locked.
        Steps steps;
        bool isInSharedObject = false;
    };

    void lend(ExprId place) {
        Loan loan{place, body_.variableOf(body_.rootOf(place)), stepsOf(body_, place)};
        auto last = llvm::find_if(llvm::reverse(loan.steps), [&](ExprId step) {
            return body_[step].is<FieldExpr>() && db_.policies.of(body_[body_[step].base()].type).isShared;
        });
        loan.isInSharedObject = last != loan.steps.rend();
        if (loan.isInSharedObject) loan.steps.erase(last.base(), loan.steps.end());
        if (loan.root) loans_.push_back(std::move(loan));
    }

    /// The loan lasts through all guards, and through an arm that has variables.
    void visitMatch(const MatchExpr& match) {
        visit(match.subject);
        size_t outer = loans_.size();
        for (ExprId id : match.arms) {
            const auto& arm = body_.as<ArmExpr>(id);
            if (match.isInout) lend(match.subject);
            if (arm.guard) visitGuard(arm);
            if (match.isInout && !body_.hasBindings(arm.pattern)) loans_.truncate(outer);
            visit(arm.body);
            loans_.truncate(outer);
        }
    }

    void visitGuard(const ArmExpr& arm) {
        visit(arm.guard);
        SourceRange range = body_[arm.guard].range;
        body_.forEachBinding(arm.pattern, [&](VariableId id) {
            if (body_[id].isInoutBinding() && body_[id].isChangedIn(range) && !db_.diagnostics.hasErrorIn(range))
                db_.report(Diag::ChangedInGuard, range, body_[id].name)
                    .note("if the guard fails, the arms after it have to see the value that the `match` began with")
                    .fix("make the change after the `=>`");
        });
    }

    /// The loan goes on until `visitBranch` ends it.
    void visitTest(const TestExpr& test) {
        visit(test.subject);
        if (test.isInout && body_.hasBindings(test.pattern)) lend(test.subject);
    }

    void visitBranch(ExprId condition, ExprId code) {
        size_t outer = loans_.size();
        visit(condition);
        visit(code);
        loans_.truncate(outer);
    }

    void visitFor(const ForListExpr& loop) {
        visit(loop.list);
        size_t outer = loans_.size();
        if (loop.isInout) lend(loop.list);
        visit(loop.body);
        loans_.truncate(outer);
    }

    void visitLambda(const Lambda& lambda) {
        checkWholeUses(lambda.captures, lambda.range, "a closure captures the whole of each variable that it uses");
        llvm::SaveAndRestore outside(loans_, {});
        visit(lambda.code);
    }

    void visitPlace(ExprId place) {
        ExprId root = body_.rootOf(place);
        Steps steps = stepsOf(body_, place);
        if (!body_[root].is<VariableExpr>()) visit(root);
        for (ExprId step : steps) {
            auto operands = body_[step].operands();
            for (ExprId key : llvm::drop_begin(operands)) visit(key);
        }
        for (const Loan& loan : llvm::reverse(loans_))
            if (loan.root == body_.variableOf(root)) checkUse(loan, place, steps);
    }

    void checkUse(const Loan& loan, ExprId place, ArrayRef<ExprId> steps) {
        SourceRange range = body_[place].range;
        const Variable& root = body_[loan.root];
        // While an index is computed that changes the list, the code holds a copy of that whole list.
        auto holdsWholeList = [&](ExprId step, ExprId lentStep) {
            const auto* element = body_[step].tryAs<ElementExpr>();
            return element && body_[lentStep].is<ElementExpr>() && root.isChangedIn(body_[element->position].range);
        };
        if (loan.isInSharedObject) {
            if (startsWithSameFields(steps, loan.steps))
                report(loan, range, db_.sources.text(range), "a field of a shared object is lent as a whole");
        } else if (mayOverlap(body_, loan.steps, steps)) {
            report(loan, range, db_.sources.text(range), "distinct fields never overlap; two indices always may");
        } else if (root.isCell) {
            report(loan, range, db_.sources.text(range), "a `var` that a closure captures is lent as a whole");
        } else if (llvm::any_of(llvm::zip(steps, loan.steps),
                                [&](auto both) { return std::apply(holdsWholeList, both); })) {
            report(loan, range, db_.sources.text(range), "its index changes the variable that the place lies in");
        }
    }

    bool startsWithSameFields(ArrayRef<ExprId> steps, ArrayRef<ExprId> prefix) const {
        auto isField = [&](ExprId step) { return body_[step].is<FieldExpr>(); };
        return steps.size() >= prefix.size() && llvm::all_of(prefix, isField) && mayOverlap(body_, steps, prefix);
    }

    /// A copy of a shared object is only another name for it, and so is no use of its fields.
    void checkWholeUses(ArrayRef<VariableId> variables, SourceRange range, StringRef why) {
        for (const Loan& loan : llvm::reverse(loans_))
            if (!loan.isInSharedObject && llvm::is_contained(variables, loan.root))
                report(loan, range, body_[loan.root].name, why);
    }

    void report(const Loan& loan, SourceRange range, StringRef used, StringRef why) {
        if (db_.diagnostics.hasErrorIn(range)) return;
        SourceRange lent = body_[loan.place].range;
        Diagnostic& error = db_.report(Diag::UsedWhileLent, range, used, db_.sources.text(lent))
                                .label(lent, "lent here, for as long as the pattern's variables live");
        if (used != db_.sources.text(lent) || range.end - range.begin != used.size()) error.note("{}", why);
        error.fix("read what you need into a `val` before the `&`")
            .fix("or leave the use until the pattern's variables have ended");
    }

    CompilerDB& db_;
    const Body& body_;
    /// The places that are lent at this point, outermost first.
    SmallVector<Loan, 2> loans_;
};

} // namespace

void checkLentPlaces(CompilerDB& db, const Body& body) { LentPlaceChecker(db, body).visit(body[Body::Outermost].code); }

} // namespace jade

// A value with a `Drop` method cannot be copied, so to change it in place while it is borrowed is a trap. Where the
// borrow and the change name the same part of one local variable, that trap is certain, and is reported here instead.
//
//     for ticket in tickets { tickets[0].id += 1 }
//
// To replace the value, or the list that holds it, is no such change: the borrower keeps the old one. And where code
// may do that, a change in place may be to the new value, so it is left to the check at run time.

#include "frontend/check/checks.h"
#include "frontend/check/places.h"

namespace jade {
namespace {

/// One step from a value to a part of it.
struct Part {
    /// The type of the value.
    TypeId whole;
    uint32_t field = 0;
    /// For an element or a map's entry, in place of `field`.
    ExprId key;
};

/// A local variable, or a part of one that is reached without going through a shared object.
struct LocalPlace {
    VariableId variable;
    SmallVector<Part> parts;
};

struct Borrow {
    LocalPlace place;
    SourceRange range;
    /// Who has borrowed it, as in "this `for`".
    StringRef borrower;
    /// The first change in place while it lasts, and the type of the value with a `Drop` method that is changed.
    ExprId change;
    TypeId changedType;
    bool mayBeReplaced = false;
};

class BorrowChecker {
public:
    BorrowChecker(CompilerDB& db, const Body& body) : db_(db), body_(body) {}

    void visit(ExprId id) {
        const Expr& expr = body_[id];
        size_t outer = borrows_.size();
        switch (expr.kind()) {
        case ExprKind::ForList: visitFor(expr.as<ForListExpr>()); break;
        case ExprKind::Match: visitMatch(expr.as<MatchExpr>()); break;
        case ExprKind::If:
        case ExprKind::While: visitConditions(expr.operands()); break;
        case ExprKind::Call:
        case ExprKind::CallValue: visitCall(expr); break;
        case ExprKind::Lambda: visit(body_[expr.as<LambdaExpr>().lambda].code); break;
        default:
            for (ExprId operand : expr.operands()) visit(operand);
        }
        if (const auto* assignment = expr.tryAs<AssignExpr>()) checkChange(assignment->place, false);
        endBorrows(outer);
    }

private:
    bool hasDropMethod(TypeId type) { return db_.policies.of(type).dropMethod && !db_.policies.of(type).isShared; }

    std::optional<LocalPlace> localPlaceOf(ExprId id) {
        LocalPlace place{body_.variableOf(body_.rootOf(id))};
        if (!place.variable) return std::nullopt;
        for (ExprId stepId : stepsOf(body_, id)) {
            const Expr& step = body_[stepId];
            TypeId whole = body_[step.base()].type;
            if (db_.policies.of(whole).isShared) return std::nullopt;
            if (const auto* field = step.tryAs<FieldExpr>())
                place.parts.push_back({.whole = whole, .field = field->field});
            else
                place.parts.push_back({.whole = whole, .key = step.operands().back()});
        }
        return place;
    }

    void borrow(ExprId id, StringRef borrower) {
        if (auto place = db_.markers.isCopyable(body_[id].type) ? std::nullopt : localPlaceOf(id))
            borrows_.push_back({*place, body_[id].range, borrower});
    }

    /// The variables of a pattern borrow the parts that they name. No place leads into a variant.
    void borrowBindings(PatternId id, LocalPlace place) {
        const Pattern& pattern = body_[id];
        if (db_.markers.isCopyable(pattern.type)) return;
        if (pattern.is<BindPattern>()) borrows_.push_back({place, pattern.range, "this pattern"});
        if (!pattern.is<FieldsPattern>()) return;
        for (auto [field, part] : llvm::enumerate(pattern.parts())) {
            place.parts.push_back({pattern.type, static_cast<uint32_t>(field)});
            borrowBindings(part, place);
            place.parts.pop_back();
        }
    }

    void borrowBindings(PatternId pattern, ExprId subject) {
        if (auto place = localPlaceOf(subject)) borrowBindings(pattern, *place);
    }

    void visitFor(const ForListExpr& loop) {
        visit(loop.list);
        if (!loop.isInout) borrow(loop.list, "this `for`");
        visit(loop.body);
    }

    void visitMatch(const MatchExpr& match) {
        visit(match.subject);
        size_t outer = borrows_.size();
        for (ExprId id : match.arms) {
            if (match.isInout) {
                visit(id);
                continue;
            }
            const auto& arm = body_.as<ArmExpr>(id);
            borrow(match.subject, "this `match`");
            if (arm.guard) visit(arm.guard);
            endBorrows(outer);
            borrowBindings(arm.pattern, match.subject);
            visit(arm.body);
            endBorrows(outer);
        }
    }

    /// Takes the operands of an `if` or a `while`, in which each condition is followed by the code that sees its
    /// variables.
    void visitConditions(ArrayRef<ExprId> parts) {
        size_t outer = borrows_.size();
        for (ExprId id : parts) {
            visitCondition(id);
            if (!body_[id].is<TestExpr>() && !body_[id].is<ConditionsExpr>()) endBorrows(outer);
        }
    }

    /// The borrows of the condition's variables go on after it.
    void visitCondition(ExprId id) {
        if (const auto* chain = body_[id].tryAs<ConditionsExpr>()) {
            for (ExprId part : chain->parts) visitCondition(part);
            return;
        }
        visit(id);
        if (const auto* test = body_[id].tryAs<TestExpr>(); test && !test->isInout)
            borrowBindings(test->pattern, test->subject);
    }

    void visitCall(const Expr& call) {
        const auto* indirect = call.tryAs<CallValueExpr>();
        if (indirect) visit(indirect->function);
        SmallVector<std::pair<ExprId, bool>> changed;
        for (auto [argument, slot] : call.arguments()) {
            visit(argument);
            TypeId declared = indirect ? db_[body_[indirect->function].type].parameters()[slot]
                                       : db_.signatures.typeOf(db_[call.as<CallExpr>().callee.decl].members[slot]);
            const auto* variable = body_[argument].tryAs<VariableExpr>();
            // A generic function, such as `swap`, can only replace the value as a whole.
            if (db_.types.isInout(declared))
                changed.emplace_back(argument, hasDropMethod(db_.types.withoutMode(declared)));
            else if (!variable || !variable->isMoved)
                borrow(argument, "this argument");
        }
        for (auto [place, changesItsFields] : changed) checkChange(place, changesItsFields);
    }

    /// Whether two steps are certain to lead to the same part.
    bool isSame(const Part& a, const Part& b) const {
        if (!a.key || !b.key) return !a.key && !b.key && a.field == b.field;
        const Expr& one = body_[a.key];
        const Expr& other = body_[b.key];
        if (one.kind() != other.kind()) return false;
        if (const auto* number = one.tryAs<NumberExpr>())
            return number->integer == other.as<NumberExpr>().integer && number->asF64 == other.as<NumberExpr>().asF64;
        if (one.is<TextExpr>()) return one.as<TextExpr>().text == other.as<TextExpr>().text;
        VariableId variable = body_.variableOf(a.key);
        return variable && variable == body_.variableOf(b.key) && body_[variable].changes.empty();
    }

    static bool mayBeSame(const Part& a, const Part& b) { return a.key || b.key || a.field == b.field; }

    void checkChange(ExprId id, bool changesItsFields) {
        auto changed = borrows_.empty() ? std::nullopt : localPlaceOf(id);
        if (!changed) return;
        if (changesItsFields) changed->parts.push_back({body_[id].type, UINT32_MAX});
        for (Borrow& borrow : borrows_) {
            if (borrow.place.variable != changed->variable) continue;
            auto steps = llvm::zip(borrow.place.parts, changed->parts);
            if (!llvm::all_of(steps, [](auto step) { return mayBeSame(std::get<0>(step), std::get<1>(step)); }))
                continue;

            ArrayRef<Part> inside = changed->parts;
            inside = inside.drop_front(std::min(inside.size(), borrow.place.parts.size()));
            const Part* inPlace = llvm::find_if(inside, [&](const Part& part) { return hasDropMethod(part.whole); });
            if (inPlace == inside.end()) {
                borrow.mayBeReplaced |= !db_.markers.isCopyable(body_[id].type);
            } else if (!borrow.change &&
                       llvm::all_of(steps, [&](auto step) { return isSame(std::get<0>(step), std::get<1>(step)); })) {
                borrow.change = id;
                borrow.changedType = inPlace->whole;
            }
        }
    }

    /// Ends all but the first `count` borrows. Of nested ones that meet the same change, the innermost is reported.
    void endBorrows(size_t count) {
        while (borrows_.size() > count) {
            Borrow borrow = borrows_.pop_back_val();
            if (borrow.change && !borrow.mayBeReplaced && !db_.diagnostics.hasErrorIn(body_[borrow.change].range))
                report(borrow.change, borrow.changedType, borrow);
        }
    }

    void report(ExprId change, TypeId type, const Borrow& borrow) {
        Diagnostic& error =
            db_.report(Diag::ChangedWhileBorrowed, body_[change].range, db_.sources.text(body_[change].range));
        error.label(borrow.range, "{} borrows it", borrow.borrower)
            .note("`{}` has a `Drop` method, so the borrower cannot be given a copy", db_.printer.show(type));
        if (borrow.borrower == "this `for`")
            error.fix("change the items through `for item in &{0}`, or loop over `{0}.indices()`",
                      db_.sources.text(borrow.range));
        else
            error.fix("take out what you need into a `val` first, and change it once the borrow has ended");
    }

    CompilerDB& db_;
    const Body& body_;
    SmallVector<Borrow> borrows_;
};

} // namespace

void checkBorrowedValues(CompilerDB& db, const Body& body) {
    BorrowChecker(db, body).visit(body[Body::Outermost].code);
}

} // namespace jade

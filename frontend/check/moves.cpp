// Follows the values that are not Copyable through a body.

#include "frontend/check/checks.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade {
namespace {

/// The variables that may have been moved, and where.
using Moves = DenseMap<VariableId, SourceRange>;

/// What is known at one point of the code.
struct State {
    Moves moved;
    bool isReachable = true;

    void join(const State& other) {
        if (!other.isReachable) return;
        if (!isReachable) moved.clear();
        isReachable = true;
        moved.insert(other.moved.begin(), other.moved.end());
    }
};

State unreachable() { return {Moves(), false}; }

class MoveChecker {
public:
    MoveChecker(CompilerDB& db, Body& body) : db_(db), body_(body) {}

    void checkFunction(const Lambda& function) {
        llvm::SaveAndRestore state(state_, State());
        llvm::SaveAndRestore<Loop*> loop(loop_, nullptr);
        consume(function.code);
    }

    void checkOutermost() {
        for (VariableId id : body_.variables.ids())
            if (body_[id].movedAt) state_.moved[id] = body_[id].movedAt;
        consume(body_[Body::Outermost].code);
        for (VariableId id : body_.variables.ids())
            if (body_[id].kept) body_[id].movedAt = state_.moved.lookup(id);
    }

    void checkCaptures(const Lambda& lambda) {
        for (VariableId id : lambda.captures) {
            const Variable& variable = body_[id];
            bool isSendable = !variable.isCell && db_.markers.has(variable.type, db_.items.send);
            if (!db_.markers.isCopyable(variable.type))
                reportMoveOnlyCapture(lambda, variable);
            else if (db_[lambda.type].isSend && !isSendable && !variable.name.empty())
                db_.markers.has(variable.type, db_.items.send) ? reportCapturedVar(lambda, id)
                                                               : reportCaptureThatIsNotSend(lambda, variable);
        }
    }

private:
    void reportMoveOnlyCapture(const Lambda& lambda, const Variable& variable) {
        Diagnostic& error =
            db_.report(Diag::InvalidCapture, lambda.range, variable.name, "a closure holds only `Copyable` values")
                .label(variable.range, "this is a `{}`", db_.printer.show(variable.type))
                .note("a closure can be copied, and what it holds would be copied with it");
        if (db_[variable.type].kind == TypeKind::Param)
            error.fix("remove `?Copyable` from `{}`", db_.printer.show(variable.type));
        else if (db_[lambda.type].isSend)
            error.fix("make the value inside the function, or hand it over through a `Channel`");
        else
            error.fix("pass it as an argument, or keep it in a struct that is declared `:> Own(Shared)`");
    }

    void reportCapturedVar(const Lambda& lambda, VariableId id) {
        const Variable& variable = body_[id];
        bool isScope = llvm::any_of(
            body_.exprs, [&](const Expr& expr) { return expr.kind == ExprKind::Scope && expr.variable == id; });
        Diagnostic& error =
            db_.report(Diag::InvalidCapture, lambda.range, variable.name,
                       isScope ? "its `with` block changes it, which makes it a `var`, and a `Send` function holds none"
                               : "it is a `var`, and a `Send` function holds none")
                .label(variable.range, "declared here")
                .note("a closure shares a `var` with the code around it, so two tasks could use it at once");
        if (!variable.isChangedIn(lambda.range))
            error.fix("capture a copy: write `val copy = {}` before the lambda, and use that", variable.name);
        error.fix("to share changes between tasks, keep the value in a `Mutex` or an `Atomic`");
    }

    void reportCaptureThatIsNotSend(const Lambda& lambda, const Variable& variable) {
        // The innermost type argument that is not `Send` is the one to change.
        TypeId culprit = variable.type;
        while (db_[culprit].kind != TypeKind::Function && db_[culprit].kind != TypeKind::Dyn) {
            const auto* part =
                llvm::find_if(db_[culprit].args, [&](TypeId arg) { return !db_.markers.has(arg, db_.items.send); });
            if (part == db_[culprit].args.end()) break;
            culprit = *part;
        }
        std::string name = db_.printer.show(culprit);
        Diagnostic& error =
            db_.report(Diag::InvalidCapture, lambda.range, variable.name,
                       fmt::format("a `Send` function holds only `Send` values, and `{}` is not `Send`", name))
                .label(variable.range, "this is a `{}`", db_.printer.show(variable.type));
        const Type& type = db_[culprit];
        if (type.kind == TypeKind::Param) {
            error.fix("add the bound: `{}: Send`", name);
        } else if (type.kind == TypeKind::Function || type.kind == TypeKind::Dyn) {
            error.note("this type does not say what its values hold")
                .fix("write the type as `({} :> Share(Send))`", name);
        } else {
            bool isShared = db_.policies.of(culprit).isShared && db_.policies.of(culprit).sharing != Sharing::Sync;
            error.note("{}", isShared ? "it is a shared object, which two tasks could change at once"
                                      : "one of its fields is not `Send`, or it is declared `:> Share(Local)`");
            if (isShared && !db_.decls.isLibrary(type.decl))
                error.fix("declare `{}` with `:> Share(Sync)`, and keep what changes in a `Mutex` or an `Atomic`",
                          db_[type.decl].name);
            error.fix("make the value inside the function, or capture only the parts of it that are `Send`");
        }
    }

    struct Loop {
        State atBreak = unreachable();
        State atContinue = unreachable();
    };
    /// Marks a variable that only looks into another value. If that is a variable's, it must stay.
    struct Loan {
        VariableId lender;
    };

    bool moves(TypeId type) { return !db_.markers.isCopyable(type); }

    void read(VariableId id, SourceRange range) {
        if (auto loan = loans_.find(id); loan != loans_.end() && loan->second.lender) read(loan->second.lender, range);
        auto move = state_.moved.find(id);
        if (move == state_.moved.end() || !state_.isReachable) return;
        const Variable& variable = body_[id];
        bool isSamePlace = move->second.begin == range.begin;
        Diagnostic& error = db_.report(Diag::UseAfterMove, range, variable.name);
        if (isSamePlace)
            error.here("moved here, in an earlier round of the loop");
        else
            error.label(move->second, "moved here");
        error.note("`{}` is not `Copyable`, so binding, storing or returning it, or passing it as `own`, moves it",
                   db_.printer.show(variable.type));
        state_.moved.erase(move);
    }

    void consume(ExprId id) {
        const Expr& expr = body_[id];
        borrow(id);
        if (!moves(expr.type)) return;
        if (Body::isStep(expr.kind)) {
            db_.report(Diag::CannotMove, expr.range, db_.sources.text(expr.range), db_.printer.show(expr.type))
                .note("such a value leaves a field or element only by `pop`, `take` or `swap`");
        } else if (expr.kind == ExprKind::Variable) {
            Variable& variable = body_[expr.variable];
            variable.changes.push_back(expr.range.begin);
            body_[id].isMoved = true;
            bool isParameter =
                variable.kind == VariableKind::Parameter || variable.kind == VariableKind::InoutParameter;
            if (!isParameter && !loans_.contains(expr.variable)) {
                state_.moved[expr.variable] = everMoved_[expr.variable] = expr.range;
                return;
            }
            Diagnostic& error =
                db_.report(Diag::CannotMove, expr.range, db_.sources.text(expr.range), db_.printer.show(expr.type));
            if (isParameter && variable.name.empty())
                error.note("it takes that as `own`, but the function type that it has here only lends it")
                    .fix("give the function value a type such as `(own {}) -> ...`", db_.printer.show(expr.type));
            else if (isParameter)
                error.note("a parameter is only borrowed").fix("declare it as `own {}`", variable.name);
            else
                error.label(variable.range, "only borrowed here").note("`for`, `match` and `with` borrow such a value");
        }
    }

    /// Binds a pattern's variables. They can be moved if the subject is theirs to take apart.
    void bind(PatternId id, ExprId subject, bool isOwned) {
        const Pattern& pattern = body_[id];
        if (pattern.kind == PatternKind::Bind) {
            state_.moved.erase(pattern.variable);
            if (!isOwned && moves(pattern.type))
                loans_[pattern.variable] = {subject ? body_[body_.rootOf(subject)].variable : VariableId()};
            if (!isOwned && moves(pattern.type) && body_[pattern.variable].kind == VariableKind::Var)
                db_.report(Diag::CannotMove, pattern.range, body_[pattern.variable].name,
                           db_.printer.show(pattern.type))
                    .note("the value that is matched is only borrowed");
        }
        const Policies& policies = db_.policies.of(pattern.type);
        bool isWhole = pattern.kind != PatternKind::Alternatives && (policies.isShared || policies.dropMethod);
        for (PatternId part : pattern.parts) bind(part, subject, isOwned && !isWhole);
    }

    bool isTemporary(ExprId id) const { return body_[id].kind != ExprKind::Variable && !Body::isStep(body_[id].kind); }

    /// Whether the operand at this position of a call is handed over.
    bool isOwn(const Expr& call, size_t position) const {
        // Which protocol's function is meant does not change which parameters are `own`.
        if (call.kind != ExprKind::CallValue)
            return db_[db_[call.instance.decl].members[call.slots[position]]].modifiers.isOwn;
        const Type& function = db_[body_[call.operands[0]].type];
        return position > 0 && db_.types.isOwn(function.parameters()[call.slots[position - 1]]);
    }

    void visitCall(const Expr& call) {
        SmallVector<ExprId> lent;
        for (auto [position, operand] : llvm::enumerate(call.operands)) {
            if (isOwn(call, position)) {
                consume(operand);
            } else {
                borrow(operand);
                lent.push_back(body_.rootOf(operand));
            }
        }
        // What is lent must last through the call.
        for (ExprId root : lent)
            if (body_[root].kind == ExprKind::Variable) read(body_[root].variable, body_[root].range);
    }

    /// `round` runs from the loop's head, and gives the state in which the loop ends by itself.
    void visitLoop(llvm::function_ref<State()> round) {
        Loop loop;
        llvm::SaveAndRestore<Loop*> inLoop(loop_, &loop);
        State head = state_;
        State atEnd = round();
        state_.join(loop.atContinue);
        size_t movedBefore = head.moved.size();
        head.join(state_);
        if (head.moved.size() > movedBefore) {
            state_ = head;
            atEnd = round();
        }
        state_ = atEnd;
        state_.join(loop.atBreak);
    }

    void visitIf(ArrayRef<ExprId> parts) {
        State after = unreachable();
        for (; parts.size() >= 2; parts = parts.drop_front(2)) {
            consume(parts[0]);
            State otherwise = state_;
            consume(parts[1]);
            after.join(std::exchange(state_, otherwise));
        }
        if (!parts.empty()) consume(parts[0]);
        state_.join(after);
    }

    void visitMatch(const Expr& match) {
        ExprId subject = match.operands[0];
        borrow(subject);
        State after = unreachable();
        for (ExprId id : llvm::drop_begin(match.operands)) {
            const Expr& arm = body_[id];
            // A guard may fail, so it moves nothing out of the subject.
            if (arm.operands.size() > 1) {
                bind(arm.pattern, subject, false);
                consume(arm.operands[1]);
                body_.forEachBinding(arm.pattern, [&](VariableId variable) { loans_.erase(variable); });
            }
            bind(arm.pattern, subject, isTemporary(subject));
            State otherwise = state_;
            consume(arm.operands[0]);
            after.join(std::exchange(state_, otherwise));
        }
        state_ = after;
    }

    void visitTry(const Expr& attempt) {
        State atThrow = state_;
        auto outer = std::exchange(everMoved_, Moves());
        consume(attempt.operands[0]);
        atThrow.moved.insert(everMoved_.begin(), everMoved_.end());
        everMoved_.insert(outer.begin(), outer.end());
        for (ExprId clause : llvm::drop_begin(attempt.operands)) {
            State after = std::exchange(state_, atThrow);
            bind(body_[clause].pattern, {}, true);
            consume(body_[clause].operands[0]);
            state_.join(after);
        }
    }

    void borrow(ExprId id) {
        const Expr& expr = body_[id];
        ArrayRef<ExprId> operands = expr.operands;
        switch (expr.kind) {
        case ExprKind::Variable: read(expr.variable, expr.range); break;
        case ExprKind::Evaluate:
        case ExprKind::Field:
        case ExprKind::Element: llvm::for_each(operands, [&](ExprId operand) { borrow(operand); }); break;
        case ExprKind::Subscript:
        case ExprKind::Call:
        case ExprKind::CallValue: visitCall(expr); break;
        case ExprKind::Lambda: checkFunction(body_[expr.lambda]); break;
        case ExprKind::Binary: {
            consume(operands[0]);
            State skipped = state_;
            consume(operands[1]);
            state_.join(skipped);
            break;
        }
        case ExprKind::Sequence:
        case ExprKind::Block:
            for (ExprId item : operands) (expr.hasValue && item == operands.back()) ? consume(item) : borrow(item);
            break;
        case ExprKind::Bind:
            body_[expr.pattern].kind == PatternKind::Any ? borrow(operands[0]) : consume(operands[0]);
            if (operands.size() > 1) {
                llvm::SaveAndRestore matched(state_);
                borrow(operands[1]);
            }
            bind(expr.pattern, {}, true);
            break;
        case ExprKind::Test:
            borrow(operands[0]);
            bind(expr.pattern, operands[0], isTemporary(operands[0]));
            break;
        case ExprKind::Assign:
            consume(operands[1]);
            if (expr.op == Tok::Equal && body_[operands[0]].kind == ExprKind::Variable)
                state_.moved.erase(body_[operands[0]].variable);
            borrow(operands[0]);
            break;
        case ExprKind::If: visitIf(operands); break;
        case ExprKind::While:
        case ExprKind::ForRange:
        case ExprKind::ForList:
            if (expr.pattern) llvm::for_each(operands.drop_back(), [&](ExprId operand) { borrow(operand); });
            visitLoop([&] {
                expr.pattern ? bind(expr.pattern, operands[0], false) : consume(operands[0]);
                bool isEndless = expr.kind == ExprKind::While && body_[operands[0]].bits == 1;
                State atEnd = isEndless ? unreachable() : state_;
                consume(operands.back());
                return atEnd;
            });
            break;
        case ExprKind::Match: visitMatch(expr); break;
        case ExprKind::Try: visitTry(expr); break;
        case ExprKind::Scope:
            consume(operands[0]);
            loans_[expr.variable] = {};
            consume(operands[1]);
            break;
        case ExprKind::Lend: llvm::for_each(operands, [&](ExprId operand) { borrow(operand); }); break;
        case ExprKind::Break:
        case ExprKind::Continue:
            (expr.kind == ExprKind::Break ? loop_->atBreak : loop_->atContinue).join(state_);
            break;
        default: llvm::for_each(operands, [&](ExprId operand) { consume(operand); });
        }
        if (expr.type == Types::Never) state_.isReachable = false;
    }

    CompilerDB& db_;
    Body& body_;
    State state_;
    Loop* loop_ = nullptr;
    DenseMap<VariableId, Loan> loans_;
    /// Within the innermost `try`.
    Moves everMoved_;
};

} // namespace

void checkMoves(CompilerDB& db, Body& body) {
    MoveChecker checker(db, body);
    size_t errorsBefore = db.diagnostics.errorCount();
    for (const Lambda& lambda : body.lambdas) checker.checkCaptures(lambda);
    bool hasMovingValues =
        llvm::any_of(body.exprs, [&](const Expr& expr) { return !db.markers.isCopyable(expr.type); });
    if (!hasMovingValues || db.diagnostics.errorCount() != errorsBefore) return;
    checker.checkOutermost();
    if (db.diagnostics.errorCount() == errorsBefore) checkBorrowedValues(db, body);
}

} // namespace jade

// Follows the values that are not Copyable through a body, in the order of evaluation, and reports each use of a
// variable whose value may have been moved away. An expression is either *consumed*, which moves such a value, or
// *borrowed*.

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
        llvm::SaveAndRestore loops(loops_, {});
        llvm::SaveAndRestore defers(defers_, {});
        llvm::SaveAndRestore<const Lambda*> current(lambda_, &function);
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
        if (lambda.isDeferred) return;
        DenseSet<VariableId> sent;
        for (VariableId id : lambda.captures) {
            const Variable& variable = body_[id];
            if (moves(variable.type) && !lambda.isBorrowing) {
                // The local functions of a group have the same captures. The error is for those that use this one.
                if (!lambda.declaration || isUsedIn(id, lambda.range)) reportMoveOnlyCapture(lambda, variable);
            } else if (db_[lambda.type].isSend) {
                checkSentCapture(lambda, id, sent);
            }
        }
    }

private:
    bool isUsedIn(VariableId variable, SourceRange range) const {
        return llvm::any_of(body_.exprs.ids(), [&](ExprId id) {
            return body_.variableOf(id) == variable && range.contains(body_[id].range.begin);
        });
    }

    /// Checks a variable that a `Send` function holds. A local function is as `Send` as what it captures.
    void checkSentCapture(const Lambda& lambda, VariableId id, DenseSet<VariableId>& seen) {
        const Variable& variable = body_[id];
        if (variable.name.empty() || !seen.insert(id).second) return;
        if (variable.function) {
            for (VariableId held : body_[variable.function].captures) checkSentCapture(lambda, held, seen);
        } else if (!db_.markers.has(variable.type, db_.items.send)) {
            reportCaptureThatIsNotSend(lambda, variable);
        } else if (variable.isCell) {
            reportCapturedVar(lambda, id);
        }
    }

    void reportMoveOnlyCapture(const Lambda& lambda, const Variable& variable) {
        Diagnostic& error = db_.report(Diag::InvalidCapture, lambda.range, variable.name,
                                       "a closure that may be kept holds only `Copyable` values")
                                .label(variable.range, "this is a `{}`", db_.printer.show(variable.type))
                                .note("a closure can be copied, and what it holds would be copied with it");
        if (lambda.keptBy)
            error.note("`{}` may keep the closure after the call, so the closure cannot just borrow the value",
                       db_[lambda.keptBy].name);
        else if (!db_[lambda.type].isSend)
            error.note("only a lambda that is written as the argument of a named function can borrow such a value");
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
            body_.exprs, [&](const Expr& expr) { return expr.is<ScopeExpr>() && expr.as<ScopeExpr>().variable == id; });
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
        /// How many of `defers_` are outside the loop.
        size_t outerDefers = 0;
    };
    /// A `defer` block that has been reached, and has not run yet.
    struct PendingDefer {
        SourceRange range;
        /// The variables that it uses, and those that they borrow from. It may run at any time, as after a trap.
        SmallVector<VariableId> needed;
        /// What it may move when it runs.
        Moves moved;
    };
    /// Marks a variable that only borrows a part of another value.
    struct Loan {
        /// The variable that holds that value, if one does. It must not be moved while the borrower is in use.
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
        if (expr.isStep()) {
            db_.report(Diag::CannotMove, expr.range, db_.sources.text(expr.range), db_.printer.show(expr.type))
                .note("such a value leaves a field or element only by `pop`, `take` or `swap`");
        } else if (VariableId used = body_.variableOf(id)) {
            Variable& variable = body_[used];
            variable.changes.push_back(expr.range.begin);
            body_.as<VariableExpr>(id).isMoved = true;
            bool isParameter =
                variable.kind == VariableKind::Parameter || variable.kind == VariableKind::InoutParameter;
            bool isCaptured = lambda_ && llvm::is_contained(lambda_->captures, used);
            if (!isParameter && !isCaptured && !loans_.contains(used)) {
                refuseMoveBeforeDefer(used, expr.range);
                state_.moved[used] = everMoved_[used] = expr.range;
                return;
            }
            Diagnostic& error =
                db_.report(Diag::CannotMove, expr.range, db_.sources.text(expr.range), db_.printer.show(expr.type));
            if (isCaptured)
                error.note("a lambda only borrows such a value, since it may be called more than once")
                    .fix("keep the value in a `var` of an `Option` type, and `take()` it from there");
            else if (variable.isInoutBinding())
                error.label(variable.range, "it stays a part of `{}`", db_.sources.text(body_[variable.subject].range))
                    .fix("take it out with `swap`, which leaves another value in its place");
            else if (isParameter && variable.name.empty())
                error.note("it takes that as `own`, but the function type that it has here only lends it")
                    .fix("give the function value a type such as `(own {}) -> ...`", db_.printer.show(expr.type));
            else if (isParameter)
                error.note("a parameter is only borrowed").fix("declare it as `own {}`", variable.name);
            else
                error.label(variable.range, "only borrowed here").note("`for`, `match` and `with` borrow such a value");
        }
    }

    void refuseMoveBeforeDefer(VariableId id, SourceRange range) {
        auto needsIt = [&](const PendingDefer& pending) { return llvm::is_contained(pending.needed, id); };
        const auto* pending = llvm::find_if(defers_, needsIt);
        if (pending == defers_.end() || !state_.isReachable || db_.diagnostics.hasErrorIn(range)) return;
        db_.report(Diag::MovedBeforeDefer, range, body_[id].name)
            .label(pending->range, "this runs later, and uses it")
            .fix("put the `defer` and the code that it guards in a block that ends before the move")
            .fix("or keep the value in a `var` of an `Option` type, and `take()` it from there");
    }

    /// Nothing that the block uses can be moved until it runs. So it can be checked in the state where it stands.
    void visitDefer(const DeferExpr& deferred, SourceRange range) {
        PendingDefer pending{range, {}, Moves()};
        for (VariableId captured : body_[deferred.function].captures)
            for (VariableId id = captured; id; id = loans_.lookup(id).lender) pending.needed.push_back(id);
        llvm::SaveAndRestore before(state_);
        Moves outer = std::exchange(everMoved_, Moves());
        consume(deferred.body);
        pending.moved = everMoved_;
        everMoved_.insert(outer.begin(), outer.end());
        defers_.push_back(std::move(pending));
    }

    /// The current state, after all but the first `outer` of the pending `defer` blocks have run.
    State afterDefers(size_t outer) const {
        State after = state_;
        for (const PendingDefer& pending : llvm::drop_begin(defers_, outer))
            after.moved.insert(pending.moved.begin(), pending.moved.end());
        return after;
    }

    void visitBlock(const BlockExpr& block) {
        size_t outer = defers_.size();
        visitStatements(block.statements, block.value);
        if (defers_.size() > outer) state_ = afterDefers(outer);
        defers_.truncate(outer);
    }

    void visitJump(uint32_t depth, State Loop::* target) {
        Loop& loop = *loops_[loops_.size() - 1 - depth];
        (loop.*target).join(afterDefers(loop.outerDefers));
    }

    void readCaptures(const Lambda& lambda) {
        if (!lambda.isBorrowing) return;
        for (VariableId captured : lambda.captures) read(captured, lambda.range);
    }

    /// Binds a pattern's variables. They can be moved if the subject is theirs to take apart.
    void bind(PatternId id, ExprId subject, bool isOwned) {
        const Pattern& pattern = body_[id];
        if (const auto* name = pattern.tryAs<BindPattern>()) {
            state_.moved.erase(name->variable);
            if (!isOwned && moves(pattern.type))
                loans_[name->variable] = {subject ? body_.variableOf(body_.rootOf(subject)) : VariableId()};
            if (!isOwned && moves(pattern.type) && body_[name->variable].kind == VariableKind::Var)
                db_.report(Diag::CannotMove, pattern.range, body_[name->variable].name, db_.printer.show(pattern.type))
                    .note("the value that is matched is only borrowed");
        }
        const Policies& policies = db_.policies.of(pattern.type);
        bool isWhole = !pattern.is<AlternativesPattern>() && (policies.isShared || policies.dropMethod);
        for (PatternId part : pattern.parts()) bind(part, subject, isOwned && !isWhole);
    }

    bool isTemporary(ExprId id) const { return !body_[id].is<VariableExpr>() && !body_[id].isStep(); }

    /// Whether a call takes the argument for this parameter as `own`.
    bool isOwn(const Expr& call, uint32_t parameter) const {
        // Which protocol's function is meant does not change which parameters are `own`.
        if (const CallExpr* named = call.namedCall())
            return db_[db_[named->callee.decl].members[parameter]].modifiers.isOwn;
        const Type& function = db_[body_[call.as<CallValueExpr>().function].type];
        return db_.types.isOwn(function.parameters()[parameter]);
    }

    void visitCall(const Expr& call) {
        SmallVector<ExprId> lentRoots;
        auto lend = [&](ExprId value) {
            borrow(value);
            lentRoots.push_back(body_.rootOf(value));
        };
        if (const auto* indirect = call.tryAs<CallValueExpr>()) lend(indirect->function);
        for (auto [value, slot] : call.arguments()) isOwn(call, slot) ? consume(value) : lend(value);

        // What is lent must last through the call, so a later argument may not have moved it.
        for (ExprId root : lentRoots)
            if (VariableId variable = body_.variableOf(root)) read(variable, body_[root].range);
        for (const BoundArgument& argument : call.arguments())
            if (const auto* closure = body_[argument.value].tryAs<LambdaExpr>()) readCaptures(body_[closure->lambda]);
    }

    /// `round` runs from the loop's head, and gives the state in which the loop ends by itself.
    void visitLoop(llvm::function_ref<State(Loop&)> round) {
        Loop loop{.outerDefers = defers_.size()};
        State head = state_;
        State atEnd = round(loop);
        state_.join(loop.atContinue);
        size_t movedBefore = head.moved.size();
        head.join(state_);
        if (head.moved.size() > movedBefore) {
            state_ = head;
            atEnd = round(loop);
        }
        state_ = atEnd;
        state_.join(loop.atBreak);
    }

    /// A jump in the condition of a `while` is for a loop further out, so only the body is inside the loop.
    void visitLoopBody(Loop& loop, ExprId body) {
        loops_.push_back(&loop);
        consume(body);
        loops_.pop_back();
    }

    void visitWhile(const WhileExpr& loop) {
        const auto* literal = body_[loop.condition].tryAs<NumberExpr>();
        bool isEndless = literal && literal->integer == 1;
        visitLoop([&](Loop& rounds) {
            consume(loop.condition);
            State atEnd = isEndless ? unreachable() : state_;
            visitLoopBody(rounds, loop.body);
            return atEnd;
        });
    }

    /// The pattern borrows each item from `items`.
    void visitRoundsOfFor(PatternId pattern, ExprId items, ExprId body) {
        visitLoop([&](Loop& rounds) {
            bind(pattern, items, false);
            State atEnd = state_;
            visitLoopBody(rounds, body);
            return atEnd;
        });
    }

    void visitIf(const IfExpr& choice) {
        State after = unreachable();
        for (auto [condition, body] : choice.branches) {
            consume(condition);
            State otherwise = state_;
            consume(body);
            after.join(std::exchange(state_, otherwise));
        }
        if (choice.otherwise) consume(choice.otherwise);
        state_.join(after);
    }

    void visitMatch(const MatchExpr& match) {
        borrow(match.subject);
        State after = unreachable();
        for (ExprId id : match.arms) {
            const auto& arm = body_.as<ArmExpr>(id);
            // A guard may fail, so it moves nothing out of the subject.
            if (arm.guard) {
                bind(arm.pattern, match.subject, false);
                consume(arm.guard);
                body_.forEachBinding(arm.pattern, [&](VariableId variable) { loans_.erase(variable); });
            }
            bind(arm.pattern, match.subject, isTemporary(match.subject));
            State otherwise = state_;
            consume(arm.body);
            after.join(std::exchange(state_, otherwise));
        }
        state_ = after;
    }

    /// A throw can come from anywhere in the body, so a `catch` has to assume every move in it.
    void visitTry(const TryExpr& attempt) {
        State atThrow = state_;
        auto outer = std::exchange(everMoved_, Moves());
        consume(attempt.body);
        atThrow.moved.insert(everMoved_.begin(), everMoved_.end());
        everMoved_.insert(outer.begin(), outer.end());
        for (ExprId id : attempt.catches) {
            const auto& clause = body_.as<CatchExpr>(id);
            State after = std::exchange(state_, atThrow);
            bind(clause.pattern, {}, true);
            consume(clause.body);
            state_.join(after);
        }
    }

    /// The right operand of `&&` and `||` may be skipped.
    void visitBinary(const BinaryExpr& binary) {
        consume(binary.left);
        State skipped = state_;
        consume(binary.right);
        state_.join(skipped);
    }

    /// The chain may end after any of its parts.
    void visitConditions(const ConditionsExpr& chain) {
        State failed = unreachable();
        for (ExprId part : chain.parts) {
            consume(part);
            failed.join(state_);
        }
        state_.join(failed);
    }

    void visitStatements(ArrayRef<ExprId> statements, ExprId value) {
        for (ExprId statement : statements) borrow(statement);
        if (value) consume(value);
    }

    void visitBind(const BindExpr& binding) {
        body_[binding.pattern].is<AnyPattern>() ? borrow(binding.value) : consume(binding.value);
        if (binding.otherwise) {
            llvm::SaveAndRestore matched(state_);
            borrow(binding.otherwise);
        }
        bind(binding.pattern, {}, true);
    }

    void visitTest(const TestExpr& test) {
        borrow(test.subject);
        bind(test.pattern, test.subject, isTemporary(test.subject));
    }

    /// To assign a whole variable makes it usable again.
    void visitAssign(const AssignExpr& assignment) {
        consume(assignment.value);
        if (VariableId variable = body_.variableOf(assignment.place); variable && assignment.op == Tok::Equal)
            state_.moved.erase(variable);
        borrow(assignment.place);
    }

    void visitScope(const ScopeExpr& scope) {
        consume(scope.value);
        loans_[scope.variable] = {};
        consume(scope.body);
    }

    /// Evaluates an expression without moving its own value.
    void borrow(ExprId id) {
        const Expr& expr = body_[id];
        switch (expr.kind()) {
        case ExprKind::Variable: read(expr.as<VariableExpr>().variable, expr.range); break;
        case ExprKind::Evaluate:
        case ExprKind::Field:
        case ExprKind::Element:
        case ExprKind::Lend:
            for (ExprId operand : expr.operands()) borrow(operand);
            break;
        case ExprKind::Subscript:
        case ExprKind::Call:
        case ExprKind::CallValue: visitCall(expr); break;
        case ExprKind::Lambda:
            readCaptures(body_[expr.as<LambdaExpr>().lambda]);
            checkFunction(body_[expr.as<LambdaExpr>().lambda]);
            break;
        case ExprKind::Defer: visitDefer(expr.as<DeferExpr>(), expr.range); break;
        case ExprKind::Binary: visitBinary(expr.as<BinaryExpr>()); break;
        case ExprKind::Sequence: visitStatements(expr.as<SequenceExpr>().steps, expr.as<SequenceExpr>().value); break;
        case ExprKind::Block: visitBlock(expr.as<BlockExpr>()); break;
        case ExprKind::Bind: visitBind(expr.as<BindExpr>()); break;
        case ExprKind::Test: visitTest(expr.as<TestExpr>()); break;
        case ExprKind::Conditions: visitConditions(expr.as<ConditionsExpr>()); break;
        case ExprKind::Assign: visitAssign(expr.as<AssignExpr>()); break;
        case ExprKind::If: visitIf(expr.as<IfExpr>()); break;
        case ExprKind::While: visitWhile(expr.as<WhileExpr>()); break;
        case ExprKind::ForRange: {
            const auto& loop = expr.as<ForRangeExpr>();
            borrow(loop.from);
            borrow(loop.to);
            visitRoundsOfFor(loop.pattern, loop.from, loop.body);
            break;
        }
        case ExprKind::ForList: {
            const auto& loop = expr.as<ForListExpr>();
            borrow(loop.list);
            visitRoundsOfFor(loop.pattern, loop.list, loop.body);
            break;
        }
        case ExprKind::Match: visitMatch(expr.as<MatchExpr>()); break;
        case ExprKind::Try: visitTry(expr.as<TryExpr>()); break;
        case ExprKind::Scope: visitScope(expr.as<ScopeExpr>()); break;
        case ExprKind::Break: visitJump(expr.as<BreakExpr>().depth, &Loop::atBreak); break;
        case ExprKind::Continue: visitJump(expr.as<ContinueExpr>().depth, &Loop::atContinue); break;
        default:
            for (ExprId operand : expr.operands()) consume(operand);
        }
        if (expr.type == Types::Never) state_.isReachable = false;
    }

    CompilerDB& db_;
    Body& body_;
    State state_;
    /// The lambda whose code is being checked, or null in the function's own code.
    const Lambda* lambda_ = nullptr;
    /// The loops around the current code in that function, and its pending `defer` blocks. The innermost comes last.
    SmallVector<Loop*> loops_;
    SmallVector<PendingDefer, 0> defers_;
    DenseMap<VariableId, Loan> loans_;
    /// All moves so far within the innermost `try`, even of variables that have been assigned since.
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

// Blocks, branches, loops and jumps.

#include "mir/lower/body_lowering.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade::mir {

void BodyLowering::lowerControl(ExprId id, Place result) {
    const Expr& expr = body_[id];
    llvm::SaveAndRestore at(location, expr.range.begin);
    if (expr.kind == ExprKind::Bind) return lowerBind(expr);
    if (expr.kind == ExprKind::Assign) return lowerAssign(expr);

    llvm::SaveAndRestore scope(scopeEnd_, expr.range.end);
    Mark outside = mark();
    switch (expr.kind) {
    case ExprKind::Widen:
    case ExprKind::Block: lowerBlock(expr, result); break;
    case ExprKind::If: lowerIf(expr, result); break;
    case ExprKind::While: lowerWhile(expr); break;
    case ExprKind::ForRange: lowerForRange(expr); break;
    case ExprKind::ForList: lowerForList(expr); break;
    case ExprKind::Match: lowerMatch(expr, result); break;
    case ExprKind::Try: lowerTry(expr, result); break;
    case ExprKind::Throw: lowerThrow(expr); break;
    case ExprKind::Return: lowerReturn(expr); break;
    case ExprKind::Break:
    case ExprKind::Continue:
        JADE_CHECK(loop_, "`break` and `continue` are in a loop");
        checkBudget();
        leave(loop_->mark, expr.kind == ExprKind::Break ? loop_->done : loop_->next);
        break;
    case ExprKind::Arena: lowerArena(expr, result); break;
    case ExprKind::Lend: lowerLend(expr, result); break;
    case ExprKind::Handle:
        bindHandler(expr);
        lowerBranch(expr.operands[1], result);
        break;
    case ExprKind::Scope: lowerScope(expr, result); break;
    default: lowerStatement(expr.operands[0]);
    }
    if (expr.kind == ExprKind::Absurd || expr.type == Types::Never) append({Op::Unreachable});
    if (db_.sources.text({scopeEnd_ - 1, scopeEnd_}) == "}") location = scopeEnd_ - 1;
    end(outside, Life::Scope);
}

void BodyLowering::lowerBranch(ExprId id, Place result) {
    Mark outside = mark();
    evaluateInto(result, id);
    end(outside, Life::Scope);
}

void BodyLowering::lowerStatement(ExprId id, Life ending) {
    llvm::SaveAndRestore at(location, body_[id].range.begin);
    Mark statement = mark();
    if (body_[id].kind >= ExprKind::Block && layouts[typeOf(id)].size == 0)
        lowerControl(id, {});
    else
        view(id);
    end(statement, ending);
}

void BodyLowering::lowerBlock(const Expr& expr, Place result) {
    for (ExprId item : expr.operands) {
        if (expr.hasValue && item == expr.operands.back())
            lowerBranch(item, result);
        else
            lowerStatement(item, expr.op == Tok::For ? Life::Operation : Life::Statement);
    }
}

void BodyLowering::requireCondition(ExprId id, SourceRange scope, BlockId otherwise) {
    const Expr& condition = body_[id];
    if (condition.kind != ExprKind::Test) {
        BlockId holds = addBlock();
        branchOn(id, holds, otherwise);
        return moveTo(holds);
    }
    llvm::SaveAndRestore at(location, condition.range.begin);
    llvm::SaveAndRestore visible(scopeEnd_, scope.end);
    Mark outside = mark();
    match(condition.pattern, subjectOf(condition.operands[0], scope, {{condition.pattern}}), outside, otherwise);
}

void BodyLowering::lowerIf(const Expr& expr, Place result) {
    BlockId done = addBlock();
    ArrayRef<ExprId> parts = expr.operands;
    for (; parts.size() >= 2; parts = parts.drop_front(2)) {
        BlockId otherwise = addBlock();
        Mark outside = mark();
        requireCondition(parts[0], body_[parts[1]].range, otherwise);
        lowerBranch(parts[1], result);
        llvm::SaveAndRestore at(location, body_[parts[1]].range.end - 1);
        end(outside, Life::Scope);
        jump(done);
        moveTo(otherwise);
    }
    if (!parts.empty()) lowerBranch(parts[0], result);
    llvm::SaveAndRestore at(location, expr.range.end - 1);
    jump(done);
    moveTo(done);
}

/// The library must not leave a list, map or string half changed. So a loop of its own is cancelled only in a member
/// that changes nothing, and has to be ready for a failure anyway because it runs the program's code. A task
/// that is terminated may also leave any other loop that changes no parameter and touches no raw memory.
void BodyLowering::poll() {
    if (!program.features.polls()) return;
    const Decl& decl = db_[instance_.decl];
    auto hasParameter = [&](TypeKind kind) {
        return llvm::any_of(decl.members,
                            [&](DeclId parameter) { return db_[db_.signatures.typeOf(parameter)].kind == kind; });
    };
    DeclKind owner = db_[decl.parent].kind;
    bool runsOwnCode = owner == DeclKind::Protocol ||
                       (owner == DeclKind::Provide && !decl.modifiers.isPrivate && hasParameter(TypeKind::Function));
    auto emitPoll = [&](rt::CheckKind kind) { emitFallible({.op = Op::Poll, .index = std::to_underlying(kind)}); };
    auto touchesRawMemory = [&](const Expr& expr) {
        DeclId callee = expr.instance.decl;
        return callee && (db_.library.intrinsicOf(callee) || db_[db_[callee].module].name == "jade::memory");
    };

    if (!function.isLibrary) return emitPoll(rt::CheckKind::InProgram);
    if (hasParameter(TypeKind::Inout)) return append({Op::Poll});
    if (runsOwnCode) return emitPoll(rt::CheckKind::InLibrary);
    if (program.features.hasIsolation &&
        llvm::none_of(body_.exprs.ids(), [&](ExprId id) { return touchesRawMemory(body_[id]); }))
        return emitPoll(rt::CheckKind::OnlyForTermination);
    append({Op::Poll});
}

/// `exit` takes the variable `inout`. So if a closure has captured that, it is locked meanwhile.
void BodyLowering::lowerScope(const Expr& expr, Place result) {
    Mark outside = mark();
    define(expr.variable, value(expr.operands[0]));
    Slot slot = slotOf(expr.variable);
    auto shared = slot.cell ? accessForChange(slot.place, Types::Box, 0, Life::Scope) : std::nullopt;
    Operand exit = Operand::of(specializer_.exitFor(concrete(expr.instance), expr.range));

    // Cleanups run last first.
    if (shared) defer(shared->instruction(Op::Unlock), Life::Scope);
    defer({Op::Shield, {}, {exit, Operand::address(shared ? shared->value : slot.place)}}, Life::Scope);
    if (shared) defer(shared->instruction(Op::Lock), Life::Scope);

    end(outside, Life::Statement);
    lowerBranch(expr.operands[1], result);
}

void BodyLowering::lowerWhile(const Expr& expr) {
    Loop loop{mark(), addBlock(), addBlock()};
    jump(loop.next);
    moveTo(loop.next);
    poll();
    requireCondition(expr.operands[0], body_[expr.operands[1]].range, loop.done);
    llvm::SaveAndRestore<const Loop*> inLoop(loop_, &loop);
    lowerBranch(expr.operands[1], {});
    end(loop.mark, Life::Scope);
    jump(loop.next);
    moveTo(loop.done);
}

void BodyLowering::lowerRound(const Expr& loop, Place item, BlockId done) {
    Loop round{mark(), addBlock(), done};
    llvm::SaveAndRestore<const Loop*> inLoop(loop_, &round);
    match(loop.pattern, Subject{item}, round.mark, {});
    lowerBranch(loop.operands.back(), {});
    end(round.mark, Life::Scope);
    jump(round.next);
    moveTo(round.next);
    poll();
}

void BodyLowering::lowerForRange(const Expr& expr) {
    Mark bounds = mark();
    Operand from = value(expr.operands[0]);
    Operand to = value(expr.operands[1]);
    end(bounds, Life::Operation);
    BlockId done = addBlock();
    if (expr.op == Tok::DotDot) {
        countUp(from, to, [&](const Operand& index) { lowerRound(expr, index.place, done); });
        jump(done);
        return moveTo(done);
    }
    // The last value may be the largest of its type, so the test comes before the step.
    Place counter = addLocal(from.type());
    assign(counter, from);
    require(Comparison::LessEqual, from, to, done);
    BlockId round = currentBlock();
    lowerRound(expr, counter, done);
    require(Comparison::Less, Operand::read(counter), to, done);
    append({Op::Increment, counter, {Operand::read(counter)}});
    jump(round);
    moveTo(done);
}

void BodyLowering::lowerForList(const Expr& expr) {
    Operand list = hold(expr.operands[0], {body_[expr.operands[1]].range});
    Operand length = copy(lengthOf(list));
    BlockId done = addBlock();
    countUp(integer(Types::I64, 0), length,
            [&](const Operand& index) { lowerRound(expr, itemOf(list, index, db_[list.type()].args[0]), done); });
    jump(done);
    moveTo(done);
}

} // namespace jade::mir

// Blocks, branches, loops and jumps.

#include "mir/lower/body_lowering.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade::mir {

bool BodyLowering::isControl(const Expr& expr) {
    using enum ExprKind;
    return llvm::is_contained({Block, Bind, Assign, If, While, ForRange, ForList, Match, Try, Handle, Scope, Defer,
                               Arena, Lend, Return, Throw, Break, Continue},
                              expr.kind());
}

void BodyLowering::lowerControl(ExprId id, Place result) {
    const Expr& expr = body_[id];
    llvm::SaveAndRestore at(location, expr.range.begin);
    if (const auto* binding = expr.tryAs<BindExpr>()) return lowerBind(*binding, expr.range);
    if (const auto* assignment = expr.tryAs<AssignExpr>()) return lowerAssign(*assignment, expr.range);
    if (const auto* deferred = expr.tryAs<DeferExpr>()) return lowerDefer(*deferred);

    llvm::SaveAndRestore scope(scopeEnd_, expr.range.end);
    Mark outside = mark();
    switch (expr.kind()) {
    case ExprKind::Widen:
        lowerStatement(expr.as<WidenExpr>().binding);
        lowerBranch(expr.as<WidenExpr>().adapter, result);
        break;
    case ExprKind::Absurd: lowerStatement(expr.as<AbsurdExpr>().value); break;
    case ExprKind::Block: lowerBlock(expr.as<BlockExpr>(), result); break;
    case ExprKind::If: lowerIf(expr.as<IfExpr>(), expr.range, result); break;
    case ExprKind::While: lowerWhile(expr.as<WhileExpr>()); break;
    case ExprKind::ForRange: lowerForRange(expr.as<ForRangeExpr>()); break;
    case ExprKind::ForList: lowerForList(expr.as<ForListExpr>()); break;
    case ExprKind::Match: lowerMatch(expr.as<MatchExpr>(), expr.range, result); break;
    case ExprKind::Try: lowerTry(expr.as<TryExpr>(), result); break;
    case ExprKind::Throw: lowerThrow(expr.as<ThrowExpr>()); break;
    case ExprKind::Return: lowerReturn(expr.as<ReturnExpr>()); break;
    case ExprKind::Break:
    case ExprKind::Continue: lowerJump(expr); break;
    case ExprKind::Arena: lowerArena(expr.as<ArenaExpr>(), result); break;
    case ExprKind::Lend: lowerLend(expr.as<LendExpr>(), result); break;
    case ExprKind::Handle:
        bindHandler(expr.as<HandleExpr>(), expr.range);
        lowerBranch(expr.as<HandleExpr>().body, result);
        break;
    case ExprKind::Scope: lowerScope(expr.as<ScopeExpr>(), expr.range, result); break;
    default: JADE_UNREACHABLE("each kind of expression in a sound body is lowered as a value or as control flow");
    }
    if (expr.is<AbsurdExpr>() || expr.type == Types::Never) append({Op::Unreachable});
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
    if (isControl(body_[id]) && layouts[typeOf(id)].size == 0)
        lowerControl(id, {});
    else
        view(id);
    end(statement, ending);
}

void BodyLowering::lowerBlock(const BlockExpr& block, Place result) {
    for (ExprId statement : block.statements)
        lowerStatement(statement, block.isForLoop ? Life::Operation : Life::Statement);
    if (block.value) lowerBranch(block.value, result);
}

void BodyLowering::requireCondition(ExprId id, SourceRange scope, BlockId otherwise) {
    if (const auto* chain = body_[id].tryAs<ConditionsExpr>()) {
        Mark outside = mark();
        for (ExprId part : chain->parts)
            requireCondition(part, {body_[part].range.end, scope.end}, exitTo(outside, otherwise));
        return;
    }
    const auto* condition = body_[id].tryAs<TestExpr>();
    if (!condition) {
        BlockId holds = addBlock();
        branchOn(id, holds, otherwise);
        return moveTo(holds);
    }
    llvm::SaveAndRestore at(location, body_[id].range.begin);
    llvm::SaveAndRestore visible(scopeEnd_, scope.end);
    requireMatch(*condition, scope, otherwise);
}

void BodyLowering::lowerIf(const IfExpr& choice, SourceRange range, Place result) {
    BlockId done = addBlock();
    for (auto [condition, body] : choice.branches) {
        BlockId otherwise = addBlock();
        Mark outside = mark();
        requireCondition(condition, body_[body].range, otherwise);
        lowerBranch(body, result);
        llvm::SaveAndRestore at(location, body_[body].range.end - 1);
        end(outside, Life::Scope);
        jump(done);
        moveTo(otherwise);
    }
    if (choice.otherwise) lowerBranch(choice.otherwise, result);
    llvm::SaveAndRestore at(location, range.end - 1);
    jump(done);
    moveTo(done);
}

/// A loop of the program can be cancelled in any round. But the library must not leave a list, map or string half
/// changed, so its loops follow these rules:
/// - In a function with an `inout` parameter, a loop only yields.
/// - A method that runs the program's code has to be ready for a failure anyway, so its loops can be cancelled.
/// - Any other loop is left only by a task that is terminated, and only if its function touches no raw memory.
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
        DeclId callee = expr.instance() ? expr.instance()->decl : DeclId();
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
void BodyLowering::lowerScope(const ScopeExpr& scope, SourceRange range, Place result) {
    Mark outside = mark();
    define(scope.variable, value(scope.value));
    Slot slot = slotOf(scope.variable);
    auto shared = slot.cell ? accessForChange(slot.place, Types::Box, 0, Life::Scope) : std::nullopt;
    Operand exit = Operand::of(specializer_.exitFor(concrete(scope.exit), range));

    // Cleanups run last first.
    if (shared) defer(shared->instruction(Op::Unlock), Life::Scope);
    defer({Op::Shield, {}, {exit, Operand::address(shared ? shared->value : slot.place)}}, Life::Scope);
    if (shared) defer(shared->instruction(Op::Lock), Life::Scope);

    end(outside, Life::Statement);
    lowerBranch(scope.body, result);
}

void BodyLowering::lowerJump(const Expr& jump) {
    bool isBreak = jump.is<BreakExpr>();
    uint32_t depth = isBreak ? jump.as<BreakExpr>().depth : jump.as<ContinueExpr>().depth;
    const Loop* loop = loop_;
    for (; loop && depth > 0; --depth) loop = loop->outer;
    JADE_CHECK(loop, "`break` and `continue` are in their loop");
    checkBudget();
    leave(loop->mark, isBreak ? loop->done : loop->next);
}

void BodyLowering::lowerWhile(const WhileExpr& loop) {
    Loop round{mark(), addBlock(), addBlock(), loop_};
    jump(round.next);
    moveTo(round.next);
    poll();
    requireCondition(loop.condition, body_[loop.body].range, round.done);
    llvm::SaveAndRestore<const Loop*> inLoop(loop_, &round);
    lowerBranch(loop.body, {});
    end(round.mark, Life::Scope);
    jump(round.next);
    moveTo(round.done);
}

void BodyLowering::lowerRound(PatternId pattern, ExprId body, Place item, BlockId done) {
    Loop round{mark(), addBlock(), done, loop_};
    llvm::SaveAndRestore<const Loop*> inLoop(loop_, &round);
    match(pattern, Subject{item}, round.mark, {});
    lowerBranch(body, {});
    end(round.mark, Life::Scope);
    jump(round.next);
    moveTo(round.next);
    poll();
}

void BodyLowering::lowerForRange(const ForRangeExpr& loop) {
    Mark bounds = mark();
    Operand from = value(loop.from);
    Operand to = value(loop.to);
    end(bounds, Life::Operation);
    BlockId done = addBlock();
    if (!loop.includesEnd) {
        countUp(from, to, [&](const Operand& index) { lowerRound(loop.pattern, loop.body, index.place, done); });
        jump(done);
        return moveTo(done);
    }
    // The last value may be the largest of its type, so the test comes before the step.
    Place counter = addLocal(from.type());
    assign(counter, from);
    require(Comparison::LessEqual, from, to, done);
    BlockId round = currentBlock();
    lowerRound(loop.pattern, loop.body, counter, done);
    require(Comparison::Less, Operand::read(counter), to, done);
    append({Op::Increment, counter, {Operand::read(counter)}});
    jump(round);
    moveTo(done);
}

void BodyLowering::lowerForList(const ForListExpr& loop) {
    Operand list = loop.isInout ? lendItems(loop) : hold(loop.list, {body_[loop.body].range});
    Operand length = itemCount(list);
    if (!length.isConstant()) length = copy(length.place);
    BlockId done = addBlock();
    countUp(integer(Types::I64, 0), length, [&](const Operand& index) {
        lowerRound(loop.pattern, loop.body, itemOf(list, index, db_[list.type()].args[0], !loop.isInout), done);
    });
    jump(done);
    moveTo(done);
}

} // namespace jade::mir

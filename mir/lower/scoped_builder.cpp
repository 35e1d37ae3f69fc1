#include "mir/lower/scoped_builder.h"

namespace jade::mir {

void ScopedBuilder::defer(Instruction undo, Life life) {
    Cleanup& cleanup = cleanups_.emplace_back();
    cleanup.undo = std::move(undo);
    cleanup.life = life;
}

void ScopedBuilder::keep(Place local, Life life) {
    if (function.locals[local.local].isOwned) defer({Op::Drop, {}, {Operand::read(local)}}, life);
}

Operand ScopedBuilder::temporary(Place local) {
    if (!function.locals[local.local].isOwned) return Operand::read(local);
    keep(local, layouts.isObservable(local.type) ? Life::Statement : Life::Operation);
    return Operand::move(local);
}

Operand ScopedBuilder::copy(Place place, Operand::Kind how) {
    Place held = addLocal(place.type, true);
    if (!layouts[place.type].isCounted) {
        assign(held, Operand::read(place));
        return Operand::read(held);
    }
    assign(held, {how, place});
    keep(held, Life::Operation);
    return Operand::move(held);
}

void ScopedBuilder::catchInto(Place slot, BlockId handler) {
    defer({Op::Branch, {}, {Operand::address(slot)}}, Life::Scope);
    cleanups_.back().handler = handler;
}

void ScopedBuilder::forget(size_t position) {
    cleanups_.erase(cleanups_.begin() + static_cast<ptrdiff_t>(position));
    for (Cleanup& above : llvm::drop_begin(cleanups_, position)) {
        above.onFailure = above.onReturn = {};
        above.onLeave.clear();
    }
}

void ScopedBuilder::emit(Instruction instruction) {
    for (const Operand& operand : llvm::reverse(instruction.operands)) {
        if (operand.kind != Operand::Move || operand.place.isIndirect) continue;
        auto kept = llvm::find_if(llvm::reverse(cleanups_), [&](const Cleanup& cleanup) {
            return cleanup.undo.op == Op::Drop && cleanup.undo.operands[0].place.local == operand.place.local;
        });
        if (kept != cleanups_.rend()) forget(cleanups_.rend() - kept - 1);
    }
    append(std::move(instruction));
}

void ScopedBuilder::emitFallible(Instruction instruction) {
    emit(std::move(instruction));
    BlockId failure = unwindBlock();
    function.blocks[currentBlock()].back().failure = failure;
}

void ScopedBuilder::guard(Comparison comparison, const Operand& a, const Operand& b, rt::Trap trap) {
    emitFallible({.op = Op::Guard, .operands = {a, b}, .comparison = comparison, .trap = trap});
}

void ScopedBuilder::end(Mark mark, Life life, const Operand& result) {
    for (size_t position = cleanups_.size(); position-- > mark;) {
        const Cleanup& cleanup = cleanups_[position];
        bool isResult = result.kind == Operand::Move && cleanup.undo.operands[0].place.local == result.place.local;
        if (cleanup.life > life || isResult) continue;
        if (!cleanup.handler) append(cleanup.undo);
        forget(position);
    }
}

void ScopedBuilder::leave(Mark mark, BlockId target) {
    // A few are better done in line, where the passes see them together with what has gone before.
    constexpr size_t MostInLine = 8;
    if (cleanups_.size() > mark + MostInLine)
        return jump(chain([&](Cleanup& cleanup) -> BlockId& { return cleanup.onLeave[target]; }, mark, target));
    for (const Cleanup& cleanup : llvm::reverse(llvm::drop_begin(cleanups_, mark)))
        if (!cleanup.handler) append(cleanup.undo);
    jump(target);
}

BlockId ScopedBuilder::exitTo(Mark mark, BlockId target) {
    if (mark == cleanups_.size()) return target;
    BlockId resume = currentBlock();
    BlockId exit = addBlock();
    moveTo(exit);
    leave(mark, target);
    moveTo(resume);
    return exit;
}

/// All ways out share these blocks, so that the code grows with the number of cleanups and not with its square.
BlockId ScopedBuilder::chain(llvm::function_ref<BlockId&(Cleanup&)> link, Mark mark, BlockId last, bool catches) {
    BlockId resume = currentBlock();
    size_t position = cleanups_.size();
    while (position > mark && !link(cleanups_[position - 1])) --position;
    BlockId next = position > mark ? link(cleanups_[position - 1]) : last;
    for (Cleanup& cleanup : llvm::drop_begin(cleanups_, position)) {
        moveTo(link(cleanup) = addBlock());
        if (cleanup.handler && catches) {
            branch(Comparison::Equal, Operand::read(Function::Status), cleanup.undo.operands[0], cleanup.handler, next);
        } else {
            if (!cleanup.handler) append(cleanup.undo);
            jump(next);
        }
        next = link(cleanup);
    }
    moveTo(resume);
    return next;
}

BlockId ScopedBuilder::unwindBlock() {
    if (!failBlock_) failBlock_ = function.blocks.add({{.op = Op::Fail, .location = location}});
    return chain(std::mem_fn(&Cleanup::onFailure), 0, failBlock_, true);
}

void ScopedBuilder::leaveFunction(const Operand& result) {
    if (!returnBlock_) {
        result_ = addLocal(function.result, true);
        Operand returned = layouts[function.result].isCounted ? Operand::move(result_) : Operand::read(result_);
        returnBlock_ = function.blocks.add({{.op = Op::Return, .operands = {returned}, .location = location}});
    }
    store(result_, result);
    jump(chain(std::mem_fn(&Cleanup::onReturn), 0, returnBlock_));
}

Operand ScopedBuilder::callRuntime(Intrinsic intrinsic, ArrayRef<Operand> arguments, TypeId type) {
    Instruction call{Op::CallRuntime, {}, {}, static_cast<uint32_t>(intrinsic)};
    for (const Operand& argument : arguments)
        call.operands.push_back(layouts[argument.type()].size < sizeof(uint64_t) ? convert(argument, Types::U64)
                                                                                 : argument);
    if (type == Types::Unit) {
        append(call);
        return Operand::bits(type, 0);
    }
    bool isWord = layouts[type].size == sizeof(uint64_t);
    call.result = addLocal(isWord ? type : Types::U64, true);
    emit(call);
    return isWord ? temporary(call.result) : convert(Operand::read(call.result), type);
}

Operand ScopedBuilder::allocate(TypeId type, const Fields& object, ArrayRef<Operand> fields) {
    JADE_CHECK(fields.size() == object.types.size(), "each field of a new object is set");
    Place result = addLocal(type, true);
    append({Op::Allocate, result, {}, object.object.index});
    for (auto [field, fieldType, offset, lock] :
         llvm::reverse(llvm::zip(fields, object.types, object.offsets, object.locks))) {
        store(pointee(Operand::read(result), fieldType, offset), field);
        if (lock != 0) assign(pointee(Operand::read(result), Types::U8, lock), integer(Types::U8, 0));
    }
    return temporary(result);
}

} // namespace jade::mir

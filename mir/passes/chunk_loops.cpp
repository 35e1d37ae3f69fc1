// Has an inner loop with short rounds poll once for each chunk of rounds, and not at all if it has fewer. In a counted
// loop, the rounds between two polls are then a plain loop, which LLVM can vectorise.

#include "mir/builder.h"
#include "mir/passes/call_graph.h"
#include "mir/passes/loops.h"
#include "mir/passes/passes.h"

namespace jade::mir {
namespace {

constexpr uint64_t ChunkRounds = 2048;

/// The block that ends with `poll; i = increment i; branch i < end`, if the loop has one.
BlockId countingLatch(const Function& function, const Loop& loop) {
    const auto* latch = llvm::find_if(loop, [&](BlockId id) {
        ArrayRef<Instruction> tail = ArrayRef(function.blocks[id]).take_back(3);
        return tail.size() == 3 && tail[0].op == Op::Poll && tail[1].op == Op::Increment && tail[2].op == Op::Branch &&
               tail[2].comparison == Comparison::Less && tail[2].targets[0] == loop[0] &&
               tail[2].operands[0].place == tail[1].result;
    });
    return latch != loop.end() ? *latch : BlockId();
}

void chunk(Program& program, FunctionId id, BlockId header, BlockId latch) {
    Builder builder(program, id, latch);
    Block& block = builder.function.blocks[latch];
    Instruction poll = block[block.size() - 3];
    block.erase(block.end() - 3);
    Instruction test = block.back();
    auto [index, end] = std::pair(test.operands[0], test.operands[1]);
    if (program.types[index.type()].bitWidth() < 16) return;

    Place chunkEnd = builder.addLocal(index.type());
    BlockId between = builder.addBlock();
    BlockId start = builder.addBlock();
    BlockId first = builder.addBlock();
    builder.function.blocks[latch].back().operands[1] = Operand::read(chunkEnd);
    builder.function.blocks[latch].back().targets = {first, between};
    builder.location = test.location;
    // The header becomes the way in from outside.
    builder.function.blocks[first] = std::exchange(builder.function.blocks[header], {});
    builder.moveTo(header);
    builder.jump(start);

    builder.moveTo(between);
    builder.require(Comparison::Less, index, end, test.targets[1]);
    builder.append(poll);
    builder.jump(start);

    builder.moveTo(start);
    builder.assign(chunkEnd, end);
    Operand left =
        builder.compute(Op::Sub, Types::U64, {builder.convert(end, Types::U64), builder.convert(index, Types::U64)});
    builder.require(Comparison::Greater, left, builder.integer(Types::U64, ChunkRounds), first);
    builder.append({Op::Add, chunkEnd, {index, builder.integer(index.type(), ChunkRounds)}});
    builder.jump(first);
}

/// For a `while` loop, which polls first in each round. Counting in a register is cheaper than reading the task.
void countRounds(Program& program, FunctionId id, const Loop& loop) {
    Builder builder(program, id, loop[0]);
    Function& function = builder.function;
    Place left = builder.addLocal(Types::U32);
    Operand whole = builder.integer(Types::U32, ChunkRounds);
    BlockId round = builder.addBlock();
    BlockId between = builder.addBlock();
    BlockId rest = builder.addBlock();
    for (BlockId block : loop)
        for (BlockId& target : function.blocks[block].back().targets)
            if (target == loop[0]) target = round;
    Instruction poll = function.blocks[loop[0]].front();
    function.blocks[rest] = std::exchange(function.blocks[loop[0]], {});
    function.blocks[rest].erase(function.blocks[rest].begin());
    builder.location = poll.location;
    builder.assign(left, whole);
    builder.jump(rest);

    builder.moveTo(round);
    builder.append({Op::Sub, left, {Operand::read(left), builder.integer(Types::U32, 1)}});
    builder.branch(Comparison::NotEqual, Operand::read(left), builder.integer(Types::U32, 0), rest, between);
    function.blocks[round].back().isLikely = true;

    builder.moveTo(between);
    builder.append(poll);
    builder.assign(left, whole);
    builder.jump(rest);
}

bool mayCallOut(const Instruction& step) {
    using enum Op;
    return llvm::is_contained(
        {Call, CallIndirect, CallRuntime, Shield, Allocate, Drop, Share, MoveBytes, CollectCycles}, step.op);
}

} // namespace

void chunkLoops(Program& program) {
    if (!program.features.polls()) return;
    CallGraph calls(program);
    // An isolated context has to be stoppable even if each round compares, copies or frees megabytes.
    auto isUnbounded = [&](const Instruction& step) {
        bool mayBeLarge = step.op == Op::CallRuntime || step.op == Op::MoveBytes || step.op == Op::Drop;
        return step.op == Op::CallIndirect || (mayBeLarge && program.features.hasIsolation);
    };
    std::vector<bool> mayTakeLong = calls.findEffect(Effect::TakesLong, [&](const Instruction& step) {
        return step.op == Op::Poll || step.op == Op::CheckStack || isUnbounded(step);
    });
    for (FunctionId id : program.functions.ids()) {
        Function& function = program.functions[id];
        size_t blocksBefore = function.blocks.size();
        for (const Loop& loop : function.isRemoved() ? std::vector<Loop>() : innerLoops(function)) {
            bool hasLongRounds = anyInstruction(function, loop, [&](const Instruction& step) {
                return isUnbounded(step) || (step.op == Op::Call && mayTakeLong[step.index]);
            });
            if (BlockId latch = hasLongRounds ? BlockId() : countingLatch(function, loop))
                chunk(program, id, loop[0], latch);
            else if (program.isRelease && function.blocks[loop[0]].front().op == Op::Poll &&
                     !anyInstruction(function, loop, mayCallOut))
                countRounds(program, id, loop);
        }
        if (function.blocks.size() > blocksBefore) simplify(program, function);
    }
}

} // namespace jade::mir

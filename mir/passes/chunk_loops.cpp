// Has a counted inner loop poll once for each chunk of rounds, and not at all if it has fewer. The rounds between
// two polls are then a plain loop, which LLVM can vectorise.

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
    if (program.db[index.type()].bitWidth() < 16) return;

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

} // namespace

void chunkLoops(Program& program) {
    if (!program.features.polls()) return;
    CallGraph calls(program);
    std::vector<bool> mayTakeLong = calls.reaching([](const Instruction& step) {
        return step.op == Op::Poll || step.op == Op::CallIndirect || step.op == Op::CheckStack;
    });
    for (FunctionId id : program.functions.ids()) {
        Function& function = program.functions[id];
        size_t blocksBefore = function.blocks.size();
        for (const Loop& loop : function.isRemoved() ? std::vector<Loop>() : innerLoops(function)) {
            bool hasLongRounds = anyInstruction(function, loop, [&](const Instruction& step) {
                return step.op == Op::CallIndirect || (step.op == Op::Call && mayTakeLong[step.index]);
            });
            if (BlockId latch = hasLongRounds ? BlockId() : countingLatch(function, loop))
                chunk(program, id, loop[0], latch);
        }
        if (function.blocks.size() > blocksBefore) simplify(program, function);
    }
}

} // namespace jade::mir

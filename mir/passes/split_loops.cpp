// Takes the slow paths of copy on write out of small inner loops.
//
// A slow path calls the runtime, which may change any memory, so while one is in a loop LLVM hoists nothing out of
// it. The loop becomes three copies of its body:
//
//     first   runs one round, so that the checks which do not vary have been made and passed
//     fast    the loop proper
//     slow    the only one with slow paths. The other two leave for it where they would need one; it finishes that
//             round, and goes back to `first`

#include "mir/builder.h"
#include "mir/passes/call_graph.h"
#include "mir/passes/loops.h"
#include "mir/passes/passes.h"

namespace jade::mir {
namespace {

bool hasSlowPath(const Instruction& instruction) {
    return instruction.op == Op::Unshare || instruction.op == Op::Reserve;
}

bool alwaysCallsOut(const Instruction& instruction) {
    return instruction.op == Op::Drop || instruction.op == Op::Allocate || instruction.op == Op::CallIndirect ||
           instruction.op == Op::Shield || instruction.op == Op::CheckStack;
}

/// Whether a round checks the same index into the same list as the one before.
bool repeatsIndexCheck(const Function& function, const Loop& loop) {
    DenseSet<LocalId> written;
    for (BlockId block : loop)
        for (const Instruction& instruction : function.blocks[block])
            if (instruction.result && !instruction.result.isIndirect) written.insert(instruction.result.local);
    auto isInvariant = [&](const Operand& operand) { return !written.contains(operand.place.local); };
    return anyInstruction(function, loop, [&](const Instruction& access) {
        return access.op == Op::Element && access.failure && llvm::all_of(access.operands, isInvariant);
    });
}

/// Makes each instruction with a slow path the first of its block, and never that of the header.
void startBlocksAtSlowPaths(Function& function, Loop& loop) {
    for (size_t next = 0; next < loop.size(); ++next) {
        Block& block = function.blocks[loop[next]];
        auto cut = std::find_if(block.begin() + (next == 0 ? 0 : 1), block.end(), hasSlowPath);
        if (cut == block.end()) continue;
        Block rest(cut, block.end());
        block.erase(cut, block.end());
        block.push_back({.op = Op::Jump, .targets = {BlockId(function.blocks.size())}});
        loop.push_back(function.blocks.add(std::move(rest)));
    }
}

/// Copies a loop's blocks. Its back edges go to `nextRound`, or else to the copy's own header.
Loop copyOf(Function& function, const Loop& loop, BlockId nextRound) {
    Loop copy;
    for (BlockId block : loop) copy.push_back(function.blocks.add(function.blocks[block]));
    for (BlockId block : copy) {
        for (Instruction& instruction : function.blocks[block]) {
            instruction.forEachEdge([&](BlockId& target) {
                size_t position = llvm::find(loop, target) - loop.begin();
                if (position < loop.size()) target = position == 0 && nextRound ? nextRound : copy[position];
            });
        }
    }
    return copy;
}

void leaveInsteadOfSlowPath(Builder& builder, BlockId block, BlockId slow) {
    Block rest = std::exchange(builder.function.blocks[block], {});
    builder.moveTo(block);
    builder.location = rest[0].location;
    Operand object = Operand::read(rest[0].result);
    auto expect = [&](Comparison comparison, const Operand& a, const Operand& b) {
        BlockId next = builder.addBlock();
        builder.append({.op = Op::Branch,
                        .operands = {a, b},
                        .comparison = comparison,
                        .isLikely = true,
                        .targets = {next, slow}});
        builder.moveTo(next);
    };
    expect(Comparison::Equal, Operand::read(builder.countOf(object)), builder.integer(Types::I32, 1));
    Program& program = builder.program;
    auto capacity = [&] {
        return Operand::read(builder.pointee(object, Types::I64, offsetof(rt::List, capacity), Region::Header));
    };
    if (rest[0].op == Op::Reserve)
        expect(Comparison::LessEqual, rest[0].operands[0],
               builder.compute(Op::Sub, Types::I64, {capacity(), Operand::read(builder.lengthOf(object))}));
    else if (program.types.isList(object.type()) && program.mayBeNarrowed(object.type()))
        expect(Comparison::NotEqual, capacity(), builder.integer(Types::I64, rt::List::ViewCapacity));
    llvm::append_range(builder.function.blocks[builder.currentBlock()], llvm::drop_begin(rest));
}

void split(Program& program, FunctionId id, Loop first) {
    Function& function = program.functions[id];
    startBlocksAtSlowPaths(function, first);
    Loop slow = copyOf(function, first, first[0]);
    Loop fast = copyOf(function, first, {});
    for (BlockId block : first)
        for (Instruction& instruction : function.blocks[block])
            instruction.forEachEdge([&](BlockId& target) { target = target == first[0] ? fast[0] : target; });
    Builder builder(program, id, fast[0]);
    for (const Loop& copy : {first, fast})
        for (auto [block, fallback] : llvm::zip(copy, slow))
            if (hasSlowPath(function.blocks[block][0])) leaveInsteadOfSlowPath(builder, block, fallback);
}

} // namespace

void splitLoops(Program& program) {

    CallGraph calls(program);
    std::vector<bool> callsOut = calls.reaching(
        [](const Instruction& instruction) { return alwaysCallsOut(instruction) || hasSlowPath(instruction); });
    for (FunctionId id : program.functions.ids()) {
        Function& function = program.functions[id];
        size_t blocksBefore = function.blocks.size();
        for (const Loop& loop : function.isRemoved() || function.isCold ? std::vector<Loop>() : innerLoops(function)) {
            auto has = [&](auto matches) { return anyInstruction(function, loop, matches); };
            bool isHopeless = has([&](const Instruction& step) {
                return alwaysCallsOut(step) || (step.op == Op::Call && callsOut[step.index]);
            });
            if (!isHopeless && (has(hasSlowPath) || repeatsIndexCheck(function, loop))) split(program, id, loop);
        }
        if (function.blocks.size() > blocksBefore) simplify(program, function);
    }
}

} // namespace jade::mir

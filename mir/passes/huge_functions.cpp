#include "mir/passes/huge_functions.h"

#include <llvm/ADT/DenseSet.h>

namespace jade::mir {
namespace {

// In instructions. docs/limits.md states these.
constexpr size_t LargestOptimised = 24'000;
/// Where there is no loop, there is also much less to gain.
constexpr size_t LongestOptimisedWithoutLoop = 4000;
/// LLVM updates what it knows of all the loops of a function whenever it changes one.
constexpr size_t MostLoopsOptimised = 200;
/// Each value that waits to be dropped has a live range across the code. So many of them cost as much again.
constexpr size_t LiveValuesPerDoubling = 64;

/// The longest ways from a block to the end of its function.
struct Onward {
    size_t instructions = 0;
    /// In a row of blocks without a branch, as the chains of cleanups are.
    size_t drops = 0;
};

bool isHuge(const Function& function) {
    std::vector<Onward> onward(function.blocks.size());
    size_t liveValues = 0;
    llvm::DenseSet<uint32_t> loopHeads;
    // The blocks are in reverse postorder, so only a loop jumps backward.
    for (size_t index = function.blocks.size(); index-- > 0;) {
        const Block& block = function.blocks[BlockId(index)];
        Onward& here = onward[index];
        for (BlockId target : block.back().targets) {
            if (target.index <= index) loopHeads.insert(target.index);
            here.instructions = std::max(here.instructions, onward[target.index].instructions);
            if (block.back().op == Op::Jump) here.drops = onward[target.index].drops;
        }
        here.instructions += block.size();
        here.drops += llvm::count_if(block, [](const Instruction& step) { return step.op == Op::Drop; });
        liveValues = std::max(liveValues, here.drops);
    }
    auto weighted = [&](size_t instructions) {
        return instructions + instructions * liveValues / LiveValuesPerDoubling;
    };
    return weighted(function.size()) > LargestOptimised || loopHeads.size() > MostLoopsOptimised ||
           (loopHeads.empty() && weighted(onward[0].instructions) > LongestOptimisedWithoutLoop);
}

} // namespace

void leaveHugeFunctionsCold(Program& program) {
    for (Function& function : program.functions)
        if (!function.isRemoved() && isHuge(function)) function.isCold = true;
}

} // namespace jade::mir

// Gives each loop of an inlined chain a single *latch*: one block through which every round goes back to the start.
//
// A chain advances at the start of a round, so a `filter` or an `if` jumps straight back there. LLVM takes a loop with
// several such edges for nested loops, and then neither merges its counters nor moves its test to the end.

#include "mir/passes/passes.h"

namespace jade::mir {

void joinLatchesIn(Program& program, Function& function) {
    if (!function.hasChains || function.isRemoved()) return;
    // This orders the blocks so that only a loop jumps backward.
    removeDeadBlocks(program, function);
    std::vector<SmallVector<BlockId, 2>> latches(function.blocks.size());
    for (BlockId block : function.blocks.ids())
        for (BlockId target : function.blocks[block].back().targets)
            if (target.index <= block.index) latches[target.index].push_back(block);

    for (auto [index, sources] : llvm::enumerate(latches)) {
        if (sources.size() < 2) continue;
        BlockId header(index);
        uint32_t location = function.blocks[header].front().location;
        BlockId latch = function.blocks.add({{.op = Op::Jump, .targets = {header}, .location = location}});
        for (BlockId source : sources) llvm::replace(function.blocks[source].back().targets, header, latch);
    }
}

void joinLatches(Program& program) {
    for (Function& function : program.functions) joinLatchesIn(program, function);
}

} // namespace jade::mir

#include "mir/passes/loops.h"

namespace jade::mir {
namespace {

constexpr size_t LargestLoop = 160;

} // namespace

std::vector<Loop> innerLoops(const Function& function) {
    std::vector<SmallVector<BlockId, 2>> predecessors(function.blocks.size());
    std::map<BlockId, Loop> latchesByHeader;
    enum class Visit : uint8_t { Not, Open, Done };
    std::vector<Visit> visits(function.blocks.size());
    for (SmallVector<std::pair<BlockId, BlockId>> pending{{{}, Function::Entry}}; !pending.empty();) {
        auto [from, block] = pending.pop_back_val();
        if (!block) {
            visits[from.index] = Visit::Done;
            continue;
        }
        if (from) predecessors[block.index].push_back(from);
        if (visits[block.index] == Visit::Open) latchesByHeader[block].push_back(from);
        if (visits[block.index] != Visit::Not) continue;
        visits[block.index] = Visit::Open;
        pending.emplace_back(block, BlockId());
        for (const Instruction& instruction : function.blocks[block])
            instruction.forEachEdge([&](BlockId next) { pending.emplace_back(block, next); });
    }

    std::vector<Loop> loops;
    for (auto [header, pending] : latchesByHeader) {
        Loop loop{header};
        size_t size = function.blocks[header].size();
        while (!pending.empty() && size <= LargestLoop) {
            BlockId block = pending.pop_back_val();
            if (llvm::is_contained(loop, block)) continue;
            loop.push_back(block);
            size += latchesByHeader.contains(block) ? LargestLoop : function.blocks[block].size();
            pending.append(predecessors[block.index]);
        }
        if (size <= LargestLoop) loops.push_back(loop);
    }
    return loops;
}

bool anyInstruction(const Function& function, const Loop& loop, llvm::function_ref<bool(const Instruction&)> matches) {
    return llvm::any_of(loop, [&](BlockId block) { return llvm::any_of(function.blocks[block], matches); });
}

} // namespace jade::mir

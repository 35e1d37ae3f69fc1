#include "mir/passes/start_up.h"

#include "mir/items.h"

namespace jade::mir {
namespace {

/// In instructions. A smaller program builds quickly anyway, and its executable is smaller with all of it optimised.
constexpr size_t SmallestLargeProgram = 20'000;
/// A shorter function costs less where LLVM inlines it than as cold code by itself.
constexpr size_t ShortestLeftCold = 30;

/// The blocks are in reverse postorder, so only a loop jumps backward.
bool jumpsBackward(const Function& function) {
    for (BlockId block : function.blocks.ids())
        for (BlockId target : function.blocks[block].back().targets)
            if (target.index <= block.index) return true;
    return false;
}

} // namespace

void leaveStartUpCold(Program& program) {
    size_t size = 0;
    for (const Function& function : program.functions) size += function.size();
    if (size < SmallestLargeProgram) return;

    Items items(program);
    // For each item, how many of the places that name it are not yet known to be calls in start-up code.
    std::vector<uint32_t> otherUses(items.size());
    for (Items::Index item = 0; item < items.size(); ++item)
        items.forEachUse(item, [&](Items::Index used) { ++otherUses[used]; });

    std::vector<FunctionId> pending{program.entry};
    while (!pending.empty()) {
        Function& function = program.functions[pending.back()];
        pending.pop_back();
        if (!function.isLibrary || jumpsBackward(function)) continue;
        function.isCold |= function.size() >= ShortestLeftCold;
        function.forEachInstruction([&](const Instruction& call) {
            if (call.op == Op::Call && --otherUses[call.index] == 0) pending.emplace_back(call.index);
        });
    }
}

} // namespace jade::mir

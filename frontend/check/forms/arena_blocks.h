// The form `with Storage.arena[Role] { ... }`. What may cross the edge of such a block is checked once all types are
// known.
#pragma once

#include "frontend/check/body_checker.h"
#include "frontend/check/checks.h"

namespace jade {

class ArenaBlocks {
public:
    explicit ArenaBlocks(BodyChecker& checker) : checker_(checker) {}

    /// Checks the Arena `node` of the `with` at `range`. `checkCode` checks the code that runs in the arena.
    ExprId checkArenaBlock(NodeId node, SourceRange range, llvm::function_ref<ExprId()> checkCode);
    /// Runs `checkArena` on each block of the finished tree.
    void checkEdges() const;

private:
    BodyChecker& checker_;
    /// An inner block comes before the block around it.
    std::vector<ArenaBlock> blocks_;
};

} // namespace jade

#pragma once

#include "mir/mir.h"

namespace jade::mir {

/// What to do after looking at one instruction of a path.
enum class Step : uint8_t {
    Continue,
    /// Go on, but not along its failure edge.
    SkipFailure,
    /// Go on, and set the flag only on the path along its failure edge.
    FlagFailure,
    /// Go on, but not to its first target.
    SkipFirstTarget,
    EndPath,
    Abort,
};

/// Follows every path that starts after one instruction. Each path carries a flag that `visit` may set.
/// False if `visit` aborted, or if the paths are too long to be worth following.
bool followPaths(const Function& function, BlockId block, size_t position,
                 llvm::function_ref<Step(const Instruction&, bool& flag)> visit);

/// For each local that is set only once: the first of the locals that it is a copy of, which may be itself.
std::vector<LocalId> originsOf(const Function& function);

/// Which places the locals that own nothing look into. Using such a local uses those places.
class Loans {
public:
    Loans(Program& program, const Function& function);

    /// The parts of owned locals and `inout` parameters that must stay for a place to be valid.
    SmallVector<Place, 2> lendersOf(Place place) const;
    /// Whether an instruction needs the value in a place.
    bool uses(const Instruction& instruction, Place place) const;
    bool overlap(Place a, Place b) const;
    /// Whether it is part of an owned local, or of what an `inout` parameter points to.
    bool isOwner(Place place) const;

private:
    Layouts& layouts_;
    const Function& function_;
    std::vector<SmallVector<Place, 1>> lenders_;
};

} // namespace jade::mir

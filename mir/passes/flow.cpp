#include "mir/passes/flow.h"

namespace jade::mir {

bool followPaths(const Function& function, BlockId block, size_t position,
                 llvm::function_ref<Step(const Instruction&, bool& flag)> visit) {
    // This keeps the passes linear on huge functions.
    constexpr size_t MostSteps = 4000;
    struct Path {
        BlockId block;
        size_t position;
        bool flag;
    };
    SmallVector<Path> pending{{block, position + 1, false}};
    llvm::SmallDenseSet<uint32_t, 16> seen;
    size_t steps = 0;
    while (!pending.empty()) {
        Path path = pending.pop_back_val();
        auto follow = [&](BlockId target) {
            if (target && seen.insert(2 * target.index + uint32_t(path.flag)).second)
                pending.push_back({target, 0, path.flag});
        };
        for (const Instruction& instruction : llvm::drop_begin(function.blocks[path.block], path.position)) {
            Step step = ++steps > MostSteps ? Step::Abort : visit(instruction, path.flag);
            if (step == Step::Abort) return false;
            if (step != Step::SkipFailure) follow(instruction.failure);
            if (step == Step::EndPath) break;
            llvm::for_each(instruction.targets, follow);
        }
    }
    return true;
}

Loans::Loans(Program& program, const Function& function)
    : layouts_(program.layouts), function_(function), lenders_(function.locals.size()) {
    auto canBorrow = [&](Place result) {
        if (!result || result.isIndirect || function.locals[result.local].isOwned) return false;
        const Layout& layout = layouts_[result.type];
        return layout.isCounted || (layout.shape == Shape::Scalar && layout.leaves[0].type == Types::Address);
    };
    for (bool hasChanged = true; std::exchange(hasChanged, false);) {
        function.forEachInstruction([&](const Instruction& instruction) {
            if (!canBorrow(instruction.result)) return;
            auto& known = lenders_[instruction.result.local.index];
            for (const Operand& operand : instruction.operands) {
                for (Place lender : operand.isConstant() ? SmallVector<Place, 2>() : lendersOf(operand.place)) {
                    if (llvm::is_contained(known, lender)) continue;
                    known.push_back(lender);
                    hasChanged = true;
                }
            }
        });
    }
}

bool Loans::isOwner(Place place) const {
    const Local& local = function_.locals[place.local];
    return place.isIndirect ? bool(local.pointee) : local.isOwned;
}

SmallVector<Place, 2> Loans::lendersOf(Place place) const {
    if (isOwner(place)) return {place};
    if (function_.locals[place.local].isOwned) return {{place.local, Types::Address}};
    return SmallVector<Place, 2>(ArrayRef(lenders_[place.local.index]));
}

bool Loans::overlap(Place a, Place b) const {
    return a.local == b.local && a.isIndirect == b.isIndirect && a.offset < b.offset + layouts_[b.type].size &&
           b.offset < a.offset + layouts_[a.type].size;
}

bool Loans::uses(const Instruction& instruction, Place place) const {
    auto needs = [&](Place used) {
        if (!used || (used.local != place.local && lenders_[used.local.index].empty())) return false;
        return llvm::any_of(lendersOf(used), [&](Place lender) { return overlap(lender, place); });
    };
    // Dropping or overwriting a place does not need its value. Going through it to some other place does.
    auto needsToReach = [&](Place target) { return target && target.isIndirect && !isOwner(target) && needs(target); };
    if (instruction.op == Op::Drop) return needsToReach(instruction.operands[0].place);
    if (llvm::any_of(instruction.operands, [&](const Operand& operand) { return needs(operand.place); })) return true;
    return instruction.op == Op::Unshare || instruction.op == Op::Reserve ? needs(instruction.result)
                                                                          : needsToReach(instruction.result);
}

} // namespace jade::mir

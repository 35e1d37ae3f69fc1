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
        auto follow = [&](BlockId target, bool flag) {
            if (target && seen.insert(2 * target.index + uint32_t(flag)).second) pending.push_back({target, 0, flag});
        };
        for (const Instruction& instruction : llvm::drop_begin(function.blocks[path.block], path.position)) {
            Step step = ++steps > MostSteps ? Step::Abort : visit(instruction, path.flag);
            if (step == Step::Abort) return false;
            if (step != Step::SkipFailure) follow(instruction.failure, path.flag || step == Step::FlagFailure);
            if (step == Step::EndPath) break;
            for (BlockId target : llvm::drop_begin(instruction.targets, step == Step::SkipFirstTarget ? 1 : 0))
                follow(target, path.flag);
        }
    }
    return true;
}

std::vector<LocalId> originsOf(const Function& function) {
    std::vector<uint32_t> writes(function.locals.size());
    std::vector<LocalId> sources(function.locals.size());
    for (LocalId parameter : function.parameters) ++writes[parameter.index];
    auto isWhole = [&](Place place) { return place && place == function.whole(place.local); };
    function.forEachInstruction([&](const Instruction& instruction) {
        for (const Operand& operand : instruction.operands)
            if (operand.kind == Operand::Address && !operand.place.isIndirect) writes[operand.place.local.index] += 2;
        Place result = instruction.result;
        if (result && !result.isIndirect) writes[result.local.index] += isWhole(result) ? 1 : 2;
        if (instruction.op == Op::Assign && isWhole(result) && instruction.operands[0].kind >= Operand::Read &&
            isWhole(instruction.operands[0].place))
            sources[result.local.index] = instruction.operands[0].place.local;
    });
    std::vector<LocalId> origins(function.locals.size());
    auto settle = [&](LocalId local) {
        LocalId source = sources[local.index];
        if (writes[local.index] == 1)
            origins[local.index] = source && origins[source.index] ? origins[source.index] : local;
    };
    llvm::for_each(function.parameters, settle);
    // A block comes after those that every way to it passes.
    function.forEachInstruction([&](const Instruction& instruction) {
        if (instruction.result && !instruction.result.isIndirect) settle(instruction.result.local);
    });
    return origins;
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

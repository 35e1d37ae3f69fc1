#include "mir/passes/passes.h"

namespace jade::mir {
namespace {

template <typename Number> bool holds(Comparison comparison, Number a, Number b) {
    std::array outcomes{a == b, a != b, (a < b), a <= b, (a > b), a >= b};
    return outcomes[static_cast<size_t>(comparison)];
}

bool hasNoEffect(const Instruction& instruction) {
    bool isPure = instruction.op == Op::Assign || instruction.findsItem() ||
                  (instruction.op >= Op::Add && instruction.op <= Op::Truncate);
    return isPure && !instruction.failure &&
           llvm::all_of(instruction.operands, [](const Operand& operand) { return operand.kind <= Operand::Read; });
}

class Simplifier {
public:
    Simplifier(Program& program, Function& function) : program_(program), function_(function) {}

    void run() {
        do {
            hasChanged_ = false;
            if (std::exchange(hasChangedFlow_, false)) tidyBlocks();
            countUses();
            for (Block& block : function_.blocks) tidyInstructions(block);
        } while (hasChanged_);
    }

    /// Joins blocks that only follow each other, and keeps those that can be reached. They come in reverse postorder,
    /// so only a loop jumps backward, and a branch falls through to its first target.
    void tidyBlocks() {
        auto& blocks = function_.blocks;
        SmallVector<BlockId, 64> order;
        SmallVector<uint32_t, 64> predecessors(blocks.size());
        predecessors[0] = 1;
        for (SmallVector<std::pair<BlockId, bool>, 64> pending{{Function::Entry, false}}; !pending.empty();) {
            auto [id, isFinished] = pending.back();
            pending.pop_back();
            if (isFinished) order.push_back(id);
            // A block is entered at its first edge. The entry has one more, so that it is never joined to another.
            if (isFinished || ++predecessors[id.index] > (pending.empty() ? 2 : 1)) continue;
            pending.emplace_back(id, true);
            Block& block = blocks[id];
            if (block.empty() || !block.back().isTerminator()) block.push_back({Op::Unreachable});
            for (Instruction& instruction : llvm::reverse(block))
                instruction.forEachEdge(
                    [&](BlockId& target) { pending.emplace_back(target = afterJumps(target), false); });
        }
        std::ranges::reverse(order);

        IdVector<BlockId, Block> kept;
        kept.reserve(order.size());
        SmallVector<BlockId, 64> renamed(blocks.size());
        for (BlockId id : order) {
            Block& block = blocks[id];
            while (!block.empty() && block.back().op == Op::Jump && predecessors[block.back().targets[0].index] == 1) {
                Block next = std::exchange(blocks[block.back().targets[0]], {});
                block.pop_back();
                std::ranges::move(next, std::back_inserter(block));
            }
        }
        for (BlockId id : order)
            if (!blocks[id].empty()) renamed[id.index] = kept.add(std::move(blocks[id]));
        blocks = std::move(kept);
        function_.forEachInstruction([&](Instruction& instruction) {
            instruction.forEachEdge([&](BlockId& target) { target = renamed[target.index]; });
        });
    }

private:
    struct Uses {
        uint32_t reads = 0;
        /// Taking its address counts as many.
        uint32_t writes = 0;
        bool isNamed = false;
        /// The assignment of a constant to it, as an index into `constants_`.
        std::optional<uint32_t> constant;
    };

    BlockId afterJumps(BlockId target) const {
        const auto& blocks = function_.blocks;
        // An endless empty loop has no end to follow it to.
        for (int hops = 0; hops < 64 && blocks[target].size() == 1 && blocks[target][0].op == Op::Jump; ++hops)
            target = blocks[target][0].targets[0];
        return target;
    }

    void countUses() {
        uses_.assign(function_.locals.size(), {});
        constants_.clear();
        uses_[Function::Status.local.index] = {2, 2};
        for (LocalId parameter : function_.parameters) uses_[parameter.index].writes = 2;
        for (const NamedPlace& name : function_.names) uses_[name.place.local.index].isNamed = true;
        function_.forEachInstruction([&](const Instruction& instruction) {
            for (const Operand& operand : instruction.operands) {
                if (operand.isConstant()) continue;
                Uses& uses = uses_[operand.place.local.index];
                ++uses.reads;
                if (!operand.place.isIndirect && (operand.kind == Operand::Address || operand.kind == Operand::Take))
                    uses.writes += 2;
            }
            if (!instruction.result) return;
            Uses& uses = uses_[instruction.result.local.index];
            if (instruction.result.isIndirect || instruction.updatesResult()) ++uses.reads;
            if (!instruction.result.isIndirect) ++uses.writes;
            if (instruction.op == Op::Assign && instruction.operands[0].isConstant() && isWhole(instruction.result) &&
                !function_.locals[instruction.result.local].isOwned) {
                uses.constant = constants_.size();
                constants_.push_back(instruction.operands[0]);
            }
        });
    }

    bool isWhole(Place place) const { return place && place == function_.whole(place.local); }

    /// A local that one instruction writes and the next one reads, and that is nothing else.
    bool onlyPasses(const Instruction& writer, const Operand& read) const {
        if (!isWhole(writer.result) || read.kind < Operand::Read || read.kind > Operand::Move ||
            read.place != writer.result)
            return false;
        const Uses& uses = uses_[read.place.local.index];
        return uses.reads == 1 && uses.writes == 1 && !uses.isNamed && !writer.updatesResult();
    }

    std::optional<bool> outcomeOf(const Instruction& test) const {
        if (test.operands[0].kind != Operand::Bits || test.operands[1].kind != Operand::Bits) return std::nullopt;
        const Type& type = program_.types[test.operands[0].type()];
        auto [a, b] = std::pair(test.operands[0].value, test.operands[1].value);
        if (type.isFloat()) return std::nullopt;
        if (!type.isSigned()) return holds(test.comparison, a, b);
        return holds(test.comparison, llvm::SignExtend64(a, type.bitWidth()), llvm::SignExtend64(b, type.bitWidth()));
    }

    /// Whether the instruction is still needed.
    bool fold(Instruction& instruction) {
        for (Operand& operand : instruction.operands) {
            if (operand.kind != Operand::Read || !isWhole(operand.place)) continue;
            if (const Uses& uses = uses_[operand.place.local.index];
                uses.constant && uses.writes == 1 && (instruction.op < Op::Retain || instruction.op > Op::Relocate)) {
                uint32_t offset = operand.offset;
                operand = constants_[*uses.constant];
                operand.offset = offset;
                hasChanged_ = true;
            }
        }
        bool isTest = instruction.op == Op::Branch || instruction.op == Op::Guard || instruction.op == Op::Compare;
        if (auto outcome = isTest ? outcomeOf(instruction) : std::nullopt) {
            hasChangedFlow_ |= instruction.op == Op::Branch || (instruction.op == Op::Guard && *outcome);
            if (instruction.op == Op::Guard) return !*outcome;
            if (instruction.op == Op::Branch) instruction.targets = {instruction.targets[*outcome ? 0 : 1]};
            instruction.operands.assign(instruction.op == Op::Branch ? 0 : 1,
                                        Operand::bits(Types::Bool, *outcome ? 1 : 0));
            instruction.op = instruction.op == Op::Branch ? Op::Jump : Op::Assign;
            hasChanged_ = true;
        }
        if (!instruction.result || !hasNoEffect(instruction)) return true;
        if (program_.layouts[instruction.result.type].size == 0) return false;
        const Uses& uses = uses_[instruction.result.local.index];
        return instruction.result.isIndirect || uses.reads > 0 || uses.isNamed;
    }

    /// Lets one instruction do the work of two.
    bool fuse(Instruction& first, Instruction& second) {
        if (second.operands.empty() || !onlyPasses(first, second.operands[0])) return false;
        const Operand& passed = second.operands[0];
        if (second.op == Op::Branch && first.op == Op::Compare) {
            if (second.operands[1].kind != Operand::Bits || second.operands[1].value != 0 ||
                second.comparison != Comparison::NotEqual)
                return false;
            first = {.op = Op::Branch,
                     .operands = first.operands,
                     .comparison = first.comparison,
                     .targets = second.targets,
                     .location = first.location};
            return true;
        }
        if (second.op == Op::Branch && first.op == Op::Xor && passed.type() == Types::Bool &&
            first.operands[1].kind == Operand::Bits && first.operands[1].value == 1 &&
            second.comparison <= Comparison::NotEqual) {
            second.operands[0] = first.operands[0];
            std::swap(second.targets[0], second.targets[1]);
            first = std::move(second);
            return true;
        }
        bool keepsOwnership = function_.locals[passed.place.local].isOwned == (passed.kind == Operand::Move);
        if (second.op == Op::Return && first.op == Op::Assign && first.operands[0].kind <= Operand::Move &&
            keepsOwnership) {
            second.operands = first.operands;
            first = std::move(second);
            return true;
        }
        if (second.op != Op::Assign || !keepsOwnership || second.result.type != first.result.type) return false;
        // An instruction on scalars reads before it writes. Any other may not write what it, or a catch, still reads.
        bool isScalar = program_.layouts[first.result.type].shape == Shape::Scalar;
        bool isFresh = isWhole(second.result) && uses_[second.result.local.index].writes == 1;
        bool isUnrelated =
            isWhole(second.result) && !first.failure && llvm::none_of(first.operands, [&](const Operand& operand) {
                return operand.place.local == second.result.local;
            });
        if (!(isScalar && first.op < Op::Call) && !isFresh && !(isUnrelated && first.op < Op::Call)) return false;
        first.result = second.result;
        return true;
    }

    void tidyInstructions(Block& block) {
        size_t kept = 0;
        for (Instruction& instruction : block) {
            if (!fold(instruction) || (kept > 0 && fuse(block[kept - 1], instruction)))
                hasChanged_ = true;
            else if (&block[kept++] != &instruction)
                block[kept - 1] = std::move(instruction);
        }
        // A block that is only a jump now can be skipped.
        hasChangedFlow_ |= kept == 1 && block.size() > 1;
        block.erase(block.begin() + static_cast<ptrdiff_t>(kept), block.end());
    }

    Program& program_;
    Function& function_;
    SmallVector<Uses, 64> uses_;
    SmallVector<Operand, 16> constants_;
    bool hasChanged_ = false;
    bool hasChangedFlow_ = true;
};

} // namespace

void simplify(Program& program, Function& function) {
    if (!function.isRemoved()) Simplifier(program, function).run();
}

void removeDeadBlocks(Program& program, Function& function) { Simplifier(program, function).tidyBlocks(); }

void simplifyAll(Program& program) {
    for (Function& function : program.functions) simplify(program, function);
}

} // namespace jade::mir

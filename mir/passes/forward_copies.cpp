// Once ownership is spelled out, a move is a plain copy and a store of zeros. Inlining leaves chains of those.

#include "mir/passes/passes.h"

namespace jade::mir {
namespace {

class Forwarder {
public:
    explicit Forwarder(Function& function) : function_(function), facts_(function.locals.size()) {}

    void run() {
        gatherFacts();
        for (Block& block : function_.blocks) {
            removeDeadZeros(block);
            for (Instruction& instruction : block) forward(instruction, block);
        }
    }

private:
    struct Facts {
        /// The only block that mentions it.
        const Block* block = nullptr;
        bool isInSeveralBlocks = false;
        bool isLent = false;
        bool isReadLater = false;
        /// Counts its writes.
        uint32_t version = 0;
        /// What it is a copy of, while that has this version and within this block.
        Place original;
        uint32_t originalVersion = 0;
        const Block* copiedIn = nullptr;
    };

    void gatherFacts() {
        facts_[Function::Status.local.index].isLent = true;
        for (LocalId parameter : function_.parameters) facts_[parameter.index].isInSeveralBlocks = true;
        for (const NamedPlace& name : function_.names) facts_[name.place.local.index].isInSeveralBlocks = true;
        for (const Block& block : function_.blocks) {
            auto mention = [&](Place place, bool isLent) {
                if (!place) return;
                Facts& facts = facts_[place.local.index];
                facts.isInSeveralBlocks |= facts.block && facts.block != &block;
                facts.block = &block;
                facts.isLent |= isLent && !place.isIndirect;
            };
            for (const Instruction& instruction : block) {
                mention(instruction.result, false);
                for (const Operand& operand : instruction.operands)
                    mention(operand.place, operand.kind == Operand::Address);
            }
        }
    }

    /// A local of one block is written there before it is read, so nothing reads it after the block's end.
    void removeDeadZeros(Block& block) {
        for (Instruction& instruction : llvm::reverse(block)) {
            if (Place result = instruction.result) {
                Facts& facts = facts_[result.local.index];
                facts.isReadLater |= result.isIndirect || instruction.updatesResult();
                if (instruction.op == Op::Zero && !facts.isReadLater && !facts.isInSeveralBlocks && !facts.isLent)
                    instruction.result = {};
            }
            for (const Operand& operand : instruction.operands)
                if (operand.place) facts_[operand.place.local.index].isReadLater = true;
        }
        llvm::erase_if(block, [](const Instruction& step) { return step.op == Op::Zero && !step.result; });
    }

    void forward(Instruction& instruction, const Block& block) {
        Place& result = instruction.result;
        auto useOriginal = [&](Place& place) {
            if (!place || facts_[place.local.index].copiedIn != &block) return;
            const Facts& copy = facts_[place.local.index];
            Place original = copy.original;
            bool isOverwritten = original.local == result.local && !result.isIndirect;
            if (facts_[original.local.index].version != copy.originalVersion || isOverwritten ||
                (place.isIndirect && original.offset != 0))
                return;
            place.local = original.local;
            place.offset += original.offset;
        };
        for (Operand& operand : instruction.operands) useOriginal(operand.place);
        if (result.isIndirect) return useOriginal(result);
        if (!result) return;

        Facts& written = facts_[result.local.index];
        ++written.version;
        written.copiedIn = nullptr;
        if (instruction.op != Op::Assign || instruction.operands[0].kind != Operand::Read) return;
        Place source = instruction.operands[0].place;
        if (result != function_.whole(result.local) || written.isLent || source.isIndirect ||
            facts_[source.local.index].isLent || source.local == result.local)
            return;
        written.original = source;
        written.originalVersion = facts_[source.local.index].version;
        written.copiedIn = &block;
    }

    Function& function_;
    std::vector<Facts> facts_;
};

} // namespace

void forwardCopies(Function& function) { Forwarder(function).run(); }

} // namespace jade::mir

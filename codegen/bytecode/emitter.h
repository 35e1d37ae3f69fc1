#pragma once

#include "codegen/bytecode/bytecode.h"

namespace jade::bytecode {

/// Translates one function. Operands that are not simply a local pass through scratch slots.
class Emitter {
public:
    Emitter(mir::Program& program, const mir::Function& function,
            llvm::function_ref<uint64_t(const mir::Operand&)> addressOf)
        : types_(program.types), layouts_(program.layouts), function_(function), sites_(program),
          addressOf_(addressOf) {}

    Routine run();

private:
    static constexpr int32_t ScratchWords = 8;

    /// A jump or failure whose block may not have been emitted yet.
    struct Fixup {
        size_t position;
        int32_t Instruction::* field;
        mir::BlockId target;
    };

    // emit_function.cpp
    void layOutFrame();
    void translate(const mir::Instruction& instruction);
    Instruction& add(Opcode opcode, int32_t a = 0, int32_t b = 0, int32_t c = 0, uint32_t d = 0);
    /// Gives the last instruction the failure edge of a MIR instruction.
    void failsAs(const mir::Instruction& source);
    void jumpsTo(mir::BlockId target) { fixups_.push_back({routine_.code.size() - 1, &Instruction::c, target}); }
    Slot scratch();
    uint32_t sizeOf(TypeId type) { return layouts_[type].size; }
    Slot slotOf(mir::Place place) const {
        return routine_.slots[place.local.index] + (place.isIndirect ? 0 : Slot(place.offset));
    }
    /// Whether a whole word may be written there, however small the value is.
    bool hasRoomForWord(mir::Place place);
    void constant(Slot to, uint64_t bits);
    /// Unless the operand is in the frame, the slot must have room for a word.
    void loadInto(Slot to, const mir::Operand& from);
    /// A slot whose first bytes are the operand's.
    Slot load(const mir::Operand& operand);
    void store(mir::Place to, Slot from);
    /// Where to compute a word for a place. `store` completes that.
    Slot resultSlot(mir::Place place) { return hasRoomForWord(place) ? slotOf(place) : scratch(); }
    void translateAssign(const mir::Instruction& instruction);
    /// Whether the next instruction can do this one's work too.
    bool isFusedElement(const mir::Instruction& element, const mir::Instruction& next);
    void accessItem(Opcode forBytes, Slot value);
    void translateCall(const mir::Instruction& call);

    // emit_arithmetic.cpp
    /// A slot with the operand as a whole word or a double.
    Slot widened(const mir::Operand& operand);
    std::optional<int32_t> immediate(const mir::Operand& operand) const;
    void translateInteger(const mir::Instruction& instruction);
    void translateFloat(const mir::Instruction& instruction);
    void translateConvert(const mir::Instruction& instruction);
    /// Adds a jump whose distance the caller fills in.
    void jumpIf(mir::Comparison comparison, ArrayRef<mir::Operand> operands);
    void translateBranch(const mir::Instruction& branch);
    void translateGuard(const mir::Instruction& guard);
    void translateCompare(const mir::Instruction& compare);

    const mir::TypeView& types_;
    mir::Layouts& layouts_;
    const mir::Function& function_;
    mir::Sites sites_;
    llvm::function_ref<uint64_t(const mir::Operand&)> addressOf_;

    Routine routine_;
    std::vector<uint32_t> mentions_;
    std::vector<Fixup> fixups_;
    Slot firstScratch_ = 0;
    int32_t usedScratch_ = 0;
    uint32_t location_ = 0;
    mir::BlockId nextBlock_;
    size_t blockStart_ = 0;
    /// An Element that was left out, since the one access through it does its work.
    const mir::Instruction* fusedElement_ = nullptr;
};

} // namespace jade::bytecode

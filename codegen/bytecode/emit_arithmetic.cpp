// Arithmetic, conversions and comparisons.

#include "codegen/bytecode/emitter.h"

namespace jade::bytecode {

using mir::Comparison;
using mir::Op;
using mir::Operand;

namespace {

template <typename Enum> Opcode offsetBy(Opcode first, Enum value, Enum firstValue) {
    return static_cast<Opcode>(static_cast<int>(first) + static_cast<int>(value) - static_cast<int>(firstValue));
}

Comparison opposite(Comparison comparison) {
    using enum Comparison;
    return std::array{NotEqual, Equal, GreaterEqual, Greater, LessEqual, Less}[static_cast<size_t>(comparison)];
}

/// `isHuge` is for a u64, whose values do not all fit a signed word.
Opcode opcodeFor(const mir::Instruction& instruction, bool isHuge) {
    using enum Opcode;
    bool isChecked = bool(instruction.failure);
    switch (instruction.op) {
    case Op::Add: return !isChecked ? Add : isHuge ? UnsignedAdd : CheckedAdd;
    case Op::Sub: return !isChecked ? Sub : isHuge ? UnsignedSub : CheckedSub;
    case Op::Mul: return !isChecked ? Mul : isHuge ? UnsignedMul : CheckedMul;
    case Op::Div: return isHuge ? UnsignedDiv : Div;
    case Op::Rem: return isHuge ? UnsignedRem : Rem;
    case Op::And: return And;
    case Op::Or: return Or;
    case Op::Xor: return Xor;
    case Op::ShiftLeft: return ShiftLeft;
    case Op::ShiftRight: return isHuge ? UnsignedShiftRight : ShiftRight;
    case Op::MultiplyHigh: return MultiplyHigh;
    case Op::Increment: return Add;
    default: return offsetBy(CountOnes, instruction.op, Op::CountOnes);
    }
}

} // namespace

std::optional<int32_t> Emitter::immediate(const Operand& operand) const {
    const Type& type = types_[operand.type()];
    int64_t value = llvm::SignExtend64(operand.value, type.isSigned() ? type.bitWidth() : 64);
    return operand.kind == Operand::Bits && !type.isFloat() && llvm::isInt<32>(value) ? std::optional<int32_t>(value)
                                                                                      : std::nullopt;
}

Slot Emitter::widened(const Operand& operand) {
    const Type& type = types_[operand.type()];
    if (auto value = immediate(operand)) return load(Operand::bits(Types::I64, *value));
    Slot slot = load(operand);
    if (type.bitWidth() == 64) return slot;
    return add(type.isFloat()    ? Opcode::SingleToDouble
               : type.isSigned() ? Opcode::SignExtend
                                 : Opcode::ZeroExtend,
               scratch(), slot, int32_t(64 - type.bitWidth()))
        .a;
}

void Emitter::translateInteger(const mir::Instruction& instruction) {
    const Type& type = types_[instruction.result.type];
    Opcode opcode = opcodeFor(instruction, instruction.operands[0].type() == Types::U64);
    Operand second =
        instruction.op == Op::Increment ? Operand::bits(instruction.result.type, 1) : instruction.operands.back();
    std::optional<int32_t> number = opcode < Opcode::UnsignedAdd ? immediate(second) : std::nullopt;
    if (number == -1 && (opcode == Opcode::Div || opcode == Opcode::Rem)) number.reset();
    Slot first = widened(instruction.operands[0]);
    int32_t last = number ? *number : opcode <= Opcode::MultiplyHigh ? widened(second) : 0;

    // A narrow result is checked before it is stored, since a failure must leave the old value.
    bool needsRangeCheck = instruction.failure && type.bitWidth() < 64;
    Slot result = needsRangeCheck ? scratch() : resultSlot(instruction.result);
    add(offsetBy(opcode, number.has_value(), false), result, first, last);
    failsAs(instruction);
    if (needsRangeCheck) {
        add(type.isSigned() ? Opcode::CheckSigned : Opcode::CheckUnsigned, result, 0, int32_t(64 - type.bitWidth()));
        failsAs(instruction);
    }
    store(instruction.result, result);
}

void Emitter::translateFloat(const mir::Instruction& instruction) {
    bool isBinary = instruction.op <= Op::Rem;
    Slot first = widened(instruction.operands[0]);
    Slot second = isBinary ? widened(instruction.operands[1]) : 0;
    Slot result = resultSlot(instruction.result);
    add(isBinary ? offsetBy(Opcode::FloatAdd, instruction.op, Op::Add)
                 : offsetBy(Opcode::Negate, instruction.op, Op::Negate),
        result, first, second);
    if (instruction.result.type == Types::F32) add(Opcode::DoubleToSingle, result, result);
    store(instruction.result, result);
}

void Emitter::translateConvert(const mir::Instruction& instruction) {
    using enum Opcode;
    const Type& from = types_[instruction.operands[0].type()];
    const Type& to = types_[instruction.result.type];
    bool isSingle = to.kind == TypeKind::F32;
    Opcode opcode = Move8;
    if (from.isFloat())
        opcode = isSingle ? DoubleToSingle : to.isFloat() ? Move8 : to.isSigned() ? DoubleToSigned : DoubleToUnsigned;
    else if (to.isFloat())
        opcode = from.isSigned() ? (isSingle ? SignedToSingle : SignedToDouble)
                                 : (isSingle ? UnsignedToSingle : UnsignedToDouble);
    Slot value = widened(instruction.operands[0]);
    store(instruction.result, add(opcode, resultSlot(instruction.result), value).a);
}

void Emitter::jumpIf(Comparison comparison, ArrayRef<Operand> operands) {
    const Type& type = types_[operands[0].type()];
    bool isEquality = comparison <= Comparison::NotEqual;
    bool isHuge = !isEquality && type.bitWidth() == 64 && !type.isSigned() && !type.isFloat();
    std::optional<int32_t> number = isHuge ? std::nullopt : immediate(operands[1]);
    if (number && isEquality && type.bitWidth() == 8) {
        add(offsetBy(Opcode::IfByteEqualN, comparison, Comparison::Equal), load(operands[0]),
            static_cast<int32_t>(operands[1].value));
        return;
    }
    Slot first = widened(operands[0]);
    Opcode opcode = isHuge ? offsetBy(Opcode::IfUnsignedLess, comparison, Comparison::Less)
                           : offsetBy(type.isFloat() ? Opcode::IfFloatEqual
                                      : number       ? Opcode::IfEqualN
                                                     : Opcode::IfEqual,
                                      comparison, Comparison::Equal);
    add(opcode, first, number ? *number : widened(operands[1]));
}

void Emitter::translateBranch(const mir::Instruction& branch) {
    // With a NaN, neither `<` nor `>=` holds.
    bool isTurned = branch.targets[0] == nextBlock_ && !types_[branch.operands[0].type()].isFloat();
    jumpIf(isTurned ? opposite(branch.comparison) : branch.comparison, branch.operands);

    // The end of a counting loop.
    auto& code = routine_.code;
    Instruction test = code.back();
    Instruction step = code.size() >= blockStart_ + 2 ? code[code.size() - 2] : test;
    bool countsUp = step.opcode == Opcode::AddN && step.a == test.a && step.b == test.a && step.c == 1;
    if (countsUp && (test.opcode == Opcode::IfLess || test.opcode == Opcode::IfLessN)) {
        code.pop_back();
        routine_.locations.pop_back();
        code.back() = {test.opcode == Opcode::IfLess ? Opcode::CountAndLoop : Opcode::CountAndLoopN, 0, test.a, test.b};
    }
    jumpsTo(branch.targets[isTurned ? 1 : 0]);
    if (isTurned || branch.targets[1] == nextBlock_) return;
    add(Opcode::Jump);
    jumpsTo(branch.targets[1]);
}

void Emitter::translateGuard(const mir::Instruction& guard) {
    jumpIf(guard.comparison, guard.operands);
    size_t jump = routine_.code.size() - 1;
    bool showsValues = guard.trapShowsOperands();
    Slot first = showsValues ? load(guard.operands[0]) : firstScratch_;
    add(Opcode::Trap, first, showsValues ? load(guard.operands[1]) : first, 0, static_cast<uint32_t>(guard.trap));
    failsAs(guard);
    routine_.code[jump].c = static_cast<int32_t>(routine_.code.size() - jump);
}

void Emitter::translateCompare(const mir::Instruction& compare) {
    Slot truth = scratch();
    constant(truth, 1);
    jumpIf(compare.comparison, compare.operands);
    routine_.code.back().c = 2;
    constant(truth, 0);
    store(compare.result, truth);
}

} // namespace jade::bytecode

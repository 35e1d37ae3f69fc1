// The frame, the moving of values, and calls.

#include "codegen/bytecode/emitter.h"

namespace jade::bytecode {

using mir::Op;
using mir::Operand;
using mir::Place;

namespace {

int32_t wholeWords(uint32_t size) { return static_cast<int32_t>(llvm::alignTo(size, WordSize)); }

Opcode after(Opcode first, int steps) { return static_cast<Opcode>(static_cast<int>(first) + steps); }

} // namespace

Routine emit(mir::Program& program, const mir::Function& function,
             llvm::function_ref<uint64_t(const Operand&)> addressOf) {
    return Emitter(program, function, addressOf).run();
}

Routine Emitter::run() {
    layOutFrame();
    std::vector<size_t> starts;
    for (const mir::Block& block : function_.blocks) {
        starts.push_back(blockStart_ = routine_.code.size());
        nextBlock_ = mir::BlockId(starts.size());
        for (auto [position, instruction] : llvm::enumerate(block)) {
            location_ = instruction.location;
            usedScratch_ = 0;
            if (instruction.op == Op::Element && !fusedElement_ && isFusedElement(instruction, block[position + 1]))
                fusedElement_ = &instruction;
            else
                translate(instruction);
        }
    }
    for (auto [position, field, target] : fixups_)
        routine_.code[position].*field = static_cast<int32_t>(starts[target.index] - position);
    routine_.sites = sites_.bytes();
    return std::move(routine_);
}

void Emitter::layOutFrame() {
    routine_.slots.resize(function_.locals.size());
    Slot next = routine_.slots[mir::Function::Status.local.index] = StatusSlot;
    auto place = [&](mir::LocalId local) {
        if (routine_.slots[local.index] == 0)
            routine_.slots[local.index] = next -= wholeWords(sizeOf(function_.locals[local].type));
    };
    llvm::for_each(function_.parameters, place);
    llvm::for_each(function_.usedLocals(), place);
    firstScratch_ = next - ScratchWords * WordSize;
    routine_.frameSize = -firstScratch_;

    mentions_.resize(function_.locals.size());
    for (const mir::NamedPlace& name : function_.names) ++mentions_[name.place.local.index];
    function_.forEachInstruction([&](const mir::Instruction& instruction) {
        if (instruction.result) ++mentions_[instruction.result.local.index];
        for (const Operand& operand : instruction.operands)
            if (operand.place) ++mentions_[operand.place.local.index];
    });
}

Instruction& Emitter::add(Opcode opcode, int32_t a, int32_t b, int32_t c, uint32_t d) {
    routine_.locations.push_back(location_);
    return routine_.code.emplace_back(Instruction{opcode, d, a, b, c});
}

void Emitter::failsAs(const mir::Instruction& source) {
    if (!source.failure) return;
    routine_.code.back().site = sites_.of(function_, source);
    fixups_.push_back({routine_.code.size() - 1, &Instruction::failure, source.failure});
}

/// They are taken in turn. No instruction needs more than there are at one time.
Slot Emitter::scratch() { return firstScratch_ + usedScratch_++ % ScratchWords * WordSize; }

bool Emitter::hasRoomForWord(Place place) {
    return !place.isIndirect &&
           (sizeOf(place.type) == WordSize ||
            (place.offset == 0 && sizeOf(function_.locals[place.local].type) == sizeOf(place.type)));
}

void Emitter::constant(Slot to, uint64_t bits) {
    add(Opcode::Constant, to, static_cast<int32_t>(bits), static_cast<int32_t>(bits >> 32));
}

void Emitter::loadInto(Slot to, const Operand& from) {
    Place place = from.place;
    uint32_t size = sizeOf(from.type());
    bool isFused = fusedElement_ && place.local == fusedElement_->result.local;
    if (size == 0) return;
    if (from.isConstant()) return constant(to, from.isNumber() ? from.value : addressOf_(from));
    if (isFused) return accessItem(Opcode::GetItem1, to);
    auto offset = static_cast<int32_t>(place.offset);
    if (from.kind == Operand::Address)
        place.isIndirect ? add(Opcode::AddN, to, slotOf(place), offset) : add(Opcode::AddressOf, to, slotOf(place));
    else if (place.isIndirect)
        add(size == WordSize ? Opcode::Load8
            : size == 1      ? Opcode::Load1
                             : Opcode::LoadN,
            to, slotOf(place), offset, size);
    else if (size <= WordSize && std::has_single_bit(size))
        add(after(Opcode::Move1, std::countr_zero(size)), to, slotOf(place));
    else
        add(Opcode::MoveN, to, slotOf(place), 0, size);
}

Slot Emitter::load(const Operand& operand) {
    if (operand.kind == Operand::Read && !operand.place.isIndirect) return slotOf(operand.place);
    Slot slot = scratch();
    loadInto(slot, operand);
    return slot;
}

void Emitter::store(Place to, Slot from) {
    uint32_t size = sizeOf(to.type);
    if (fusedElement_ && to.local == fusedElement_->result.local) return accessItem(Opcode::SetItem1, from);
    if (to.isIndirect)
        add(size == WordSize ? Opcode::Store8
            : size == 1      ? Opcode::Store1
                             : Opcode::StoreN,
            slotOf(to), from, static_cast<int32_t>(to.offset), size);
    else if (slotOf(to) != from)
        add(Opcode::MoveN, slotOf(to), from, 0, size);
}

void Emitter::translateAssign(const mir::Instruction& instruction) {
    Place to = instruction.result;
    uint32_t size = sizeOf(to.type);
    if (instruction.op == Op::Zero && size > WordSize) {
        add(Opcode::Zero, load(Operand::address(to)), 0, 0, size);
        return;
    }
    Operand from = instruction.op == Op::Zero ? Operand::bits(to.type, 0) : instruction.operands[0];
    bool isInFrame = from.kind == Operand::Read && !from.place.isIndirect;
    if (!to.isIndirect && (hasRoomForWord(to) || isInFrame || size > WordSize)) return loadInto(slotOf(to), from);
    if (size <= WordSize || isInFrame) return store(to, load(from));
    add(Opcode::MoveBytes, load(Operand::address(to)), load(Operand::address(from.place)),
        load(Operand::bits(Types::I64, size)));
}

bool Emitter::isFusedElement(const mir::Instruction& element, const mir::Instruction& next) {
    if (!element.failure || element.result.isIndirect || mentions_[element.result.local.index] != 2 ||
        (element.index != 1 && element.index != WordSize))
        return false;
    auto isItem = [&](Place place) {
        return place.local == element.result.local && place.isIndirect && place.offset == 0 &&
               sizeOf(place.type) == element.index;
    };
    bool readsFirst = next.op == Op::Assign || next.op == Op::Branch || (next.op >= Op::Add && next.op <= Op::Truncate);
    return (next.op == Op::Assign && isItem(next.result)) ||
           (readsFirst && llvm::any_of(next.operands, [&](const Operand& operand) {
                return operand.kind == Operand::Read && isItem(operand.place);
            }));
}

void Emitter::accessItem(Opcode forBytes, Slot value) {
    const mir::Instruction& element = *std::exchange(fusedElement_, nullptr);
    Slot list = load(element.operands[0]);
    add(after(forBytes, element.index == 1 ? 0 : 1), value, list, load(element.operands[1]));
    failsAs(element);
}

void Emitter::translateCall(const mir::Instruction& call) {
    ArrayRef<Operand> operands = call.operands;
    Slot callee = call.op == Op::Call ? static_cast<int32_t>(call.index) : load(operands.consume_front());
    Slot next = StatusSlot;
    for (const Operand& operand : operands)
        loadInto((next -= wholeWords(sizeOf(operand.type()))) - routine_.frameSize, operand);
    routine_.argumentSize = std::max(routine_.argumentSize, -next);
    add(call.op == Op::Call ? Opcode::Call : Opcode::CallIndirect, slotOf(call.result), callee, routine_.frameSize);
    failsAs(call);
}

void Emitter::translate(const mir::Instruction& instruction) {
    ArrayRef<Operand> operands = instruction.operands;
    Place result = instruction.result;
    int32_t frameSize = routine_.frameSize;
    switch (instruction.op) {
    case Op::Assign:
    case Op::Zero: return translateAssign(instruction);
    case Op::Retain: add(Opcode::Retain, load(operands[0])); return;
    case Op::Share: add(Opcode::Share, load(operands[0]), 0, frameSize); return;
    case Op::Drop: add(Opcode::Release, load(operands[0]), 0, frameSize); return;
    case Op::Evaluate:
        add(Opcode::Evaluate, load(Operand::address(result)), static_cast<int32_t>(instruction.index), frameSize);
        return;
    case Op::Allocate:
        return store(result, add(Opcode::Allocate, resultSlot(result), 0, frameSize, instruction.index).a);
    case Op::NoteChange: {
        Slot object = load(operands[0]);
        return store(result, add(Opcode::NoteChange, scratch(), object).a);
    }
    case Op::CollectCycles: add(Opcode::CollectCycles, 0, 0, frameSize); return;
    case Op::Unshare: {
        Slot object = load(Operand::read(result));
        if (!types_.isList(result.type)) return store(result, add(Opcode::Unshare, object, 0, frameSize).a);
        Slot index = load(operands.empty() ? Operand::bits(Types::I64, rt::AnyItem) : operands[0]);
        return store(result, add(Opcode::UnshareList, object, index, frameSize).a);
    }
    case Op::Advance:
    case Op::Reserve:
    case Op::Element: {
        bool isReserve = instruction.op == Op::Reserve;
        Slot slot = isReserve ? load(Operand::read(result)) : resultSlot(result);
        Slot first = load(operands[0]);
        add(isReserve                       ? Opcode::Reserve
            : instruction.op == Op::Advance ? Opcode::Advance
            : instruction.failure           ? Opcode::CheckedItem
                                            : Opcode::Item,
            slot, first, isReserve ? frameSize : load(operands[1]), instruction.index);
        failsAs(instruction);
        return store(result, slot);
    }
    case Op::MoveBytes: add(Opcode::MoveBytes, load(operands[0]), load(operands[1]), load(operands[2])); return;
    case Op::Compare: return translateCompare(instruction);
    case Op::Convert: return translateConvert(instruction);
    case Op::Call:
    case Op::CallIndirect: return translateCall(instruction);
    case Op::CallRuntime:
        for (const Operand& operand : operands) loadInto(scratch(), operand);
        add(Opcode::CallRuntime, result ? slotOf(result) : firstScratch_, firstScratch_, frameSize, instruction.index);
        return;
    case Op::Shield: add(Opcode::Shield, load(operands[0]), load(operands[1]), frameSize); return;
    case Op::Guard: return translateGuard(instruction);
    case Op::Poll:
    case Op::CheckStack:
        add(instruction.op == Op::Poll ? Opcode::Poll : Opcode::CheckStack, 0, 0, frameSize,
            std::to_underlying(instruction.checkKind()));
        return failsAs(instruction);
    case Op::Branch: return translateBranch(instruction);
    case Op::Switch: add(Opcode::Skip, widened(operands[0])); [[fallthrough]];
    case Op::Jump:
        for (mir::BlockId target : instruction.targets) {
            if (instruction.op == Op::Jump && target == nextBlock_) return;
            add(Opcode::Jump);
            jumpsTo(target);
        }
        return;
    case Op::Trap:
        add(Opcode::Trap, load(operands[0]), firstScratch_, 0, static_cast<uint32_t>(instruction.trap));
        return failsAs(instruction);
    case Op::Return: {
        uint32_t size = sizeOf(function_.result);
        // A large result that lies elsewhere goes by way of the space for arguments.
        bool needsRoom = size > WordSize && operands[0].place.isIndirect;
        Slot value = needsRoom ? -frameSize - wholeWords(size) : load(operands[0]);
        if (needsRoom) loadInto(value, operands[0]);
        routine_.argumentSize = std::max(routine_.argumentSize, -frameSize - value);
        add(size == WordSize ? Opcode::Return8 : Opcode::Return, value, 0, 0, size);
        return;
    }
    case Op::Fail: add(Opcode::Fail); return;
    case Op::Unreachable: add(Opcode::Unreachable); return;
    default: return types_[operands[0].type()].isFloat() ? translateFloat(instruction) : translateInteger(instruction);
    }
}

} // namespace jade::bytecode

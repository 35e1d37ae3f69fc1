// A signature has a parameter handed over if the result could hold it. Where the function turns out only to look at
// it, and all its callers are known, it is borrowed instead. That saves them a count, and it a drop.

#include "mir/passes/passes.h"

namespace jade::mir {
namespace {

std::vector<bool> calledByAddress(const Program& program) {
    std::vector<bool> isTaken(program.functions.size());
    auto note = [&](const Operand& operand) {
        if (operand.kind == Operand::Function) isTaken[operand.value] = true;
    };
    for (const Function& function : program.functions)
        function.forEachInstruction([&](const Instruction& step) { llvm::for_each(step.operands, note); });
    for (const Static& data : program.statics)
        for (const Static::Pointer& pointer : data.pointers) note(pointer.target);
    for (const ObjectCode& code : program.objectCode)
        if (code.close) note(Operand::of(code.close));
    return isTaken;
}

/// Giving a value back as it is costs a count, and no change in place is lost by that.
bool returnsAsItIs(const Function& function, const Instruction& instruction, const DenseSet<LocalId>& returned) {
    Place result = instruction.result;
    return instruction.op == Op::Assign && instruction.operands[0].kind == Operand::Take &&
           result == function.whole(result.local) && returned.contains(result.local);
}

/// Gives their positions.
SmallVector<size_t> borrowWhatIsOnlyRead(Program& program, Function& function) {
    DenseSet<LocalId> candidates;
    for (LocalId parameter : function.parameters)
        if (function.locals[parameter].isOwned && !program.layouts.isObservable(function.locals[parameter].type))
            candidates.insert(parameter);
    if (candidates.empty()) return {};
    DenseSet<LocalId> returned;
    function.forEachInstruction([&](const Instruction& instruction) {
        if (instruction.op == Op::Return && instruction.operands[0].place)
            returned.insert(instruction.operands[0].place.local);
    });
    function.forEachInstruction([&](const Instruction& instruction) {
        if (instruction.result) candidates.erase(instruction.result.local);
        for (const Operand& operand : instruction.operands) {
            if (!operand.place) continue;
            LocalId local = operand.place.local;
            // Only an enum is never changed in place by whoever gets it back.
            bool isGivenBack = returnsAsItIs(function, instruction, returned) &&
                               program.types.isEnum(function.locals[local].type) &&
                               program.types.isCopyable(function.locals[local].type);
            bool isLookedAt = operand.kind == Operand::Read || operand.kind == Operand::Copy;
            if (!isLookedAt && !isGivenBack) candidates.erase(local);
        }
    });

    for (Block& block : function.blocks) {
        llvm::erase_if(block, [&](const Instruction& drop) {
            return drop.op == Op::Drop && !drop.operands[0].place.isIndirect &&
                   candidates.contains(drop.operands[0].place.local);
        });
        for (Instruction& instruction : block)
            for (Operand& operand : instruction.operands)
                if (operand.kind == Operand::Take && candidates.contains(operand.place.local))
                    operand.kind = Operand::Copy;
    }
    SmallVector<size_t> positions;
    for (auto [position, parameter] : llvm::enumerate(function.parameters)) {
        if (!candidates.contains(parameter)) continue;
        function.locals[parameter].isOwned = false;
        positions.push_back(position);
    }
    return positions;
}

void dropAfterCalls(Function& function, ArrayRef<SmallVector<size_t>> borrowed) {
    for (size_t count = function.blocks.size(), index = 0; index < count; ++index) {
        Block rewritten;
        for (Instruction& call : std::exchange(function.blocks[BlockId(index)], {})) {
            Block drops;
            for (size_t position : call.op == Op::Call ? ArrayRef(borrowed[call.index]) : ArrayRef<size_t>()) {
                Operand& argument = call.operands[position];
                if (argument.kind != Operand::Move) continue;
                argument.kind = Operand::Read;
                drops.push_back({.op = Op::Drop, .operands = {argument}, .location = call.location});
            }
            if (call.failure && !drops.empty()) {
                Block unwind = drops;
                unwind.push_back({.op = Op::Jump, .targets = {call.failure}, .location = call.location});
                call.failure = function.blocks.add(std::move(unwind));
            }
            rewritten.push_back(std::move(call));
            llvm::append_range(rewritten, drops);
        }
        function.blocks[BlockId(index)] = std::move(rewritten);
    }
}

} // namespace

void borrowParameters(Program& program) {
    std::vector<bool> isTaken = calledByAddress(program);
    std::vector<SmallVector<size_t>> borrowed(program.functions.size());
    for (FunctionId id : program.functions.ids())
        if (!isTaken[id.index] && !program.functions[id].isRemoved())
            borrowed[id.index] = borrowWhatIsOnlyRead(program, program.functions[id]);
    for (Function& function : program.functions) {
        bool isAffected = false;
        function.forEachInstruction(
            [&](const Instruction& call) { isAffected |= call.op == Op::Call && !borrowed[call.index].empty(); });
        if (isAffected) dropAfterCalls(function, borrowed);
    }
}

} // namespace jade::mir

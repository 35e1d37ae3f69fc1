// A signature has a parameter handed over if the result could hold it. Where the function turns out only to look at
// it, and all its callers are known, it is borrowed instead. That saves them a count, and it a drop.

#include "mir/passes/passes.h"

namespace jade::mir {
namespace {

/// Each round goes through the whole program, and follows one more level of calls.
constexpr int MostRounds = 4;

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

bool isTakenWhole(const Function& function, const Instruction& instruction) {
    return instruction.op == Op::Assign && instruction.operands[0].kind == Operand::Take &&
           !instruction.operands[0].place.isIndirect && instruction.result == function.whole(instruction.result.local);
}

/// The owned parameters that are only read, and the locals that take such a value over and only read it too, as the
/// parameters of inlined functions do.
DenseSet<LocalId> findWhatIsOnlyRead(Program& program, const Function& function) {
    DenseMap<LocalId, LocalId> parameterOf;
    for (LocalId parameter : function.parameters)
        if (function.locals[parameter].isOwned && !program.layouts.isObservable(function.locals[parameter].type))
            parameterOf[parameter] = parameter;
    if (parameterOf.empty()) return {};
    DenseSet<LocalId> returned;
    DenseMap<LocalId, unsigned> writes;
    for (LocalId parameter : function.parameters) ++writes[parameter];
    function.forEachInstruction([&](const Instruction& instruction) {
        if (instruction.result) ++writes[instruction.result.local];
        if (instruction.op == Op::Return && instruction.operands[0].place)
            returned.insert(instruction.operands[0].place.local);
    });

    DenseSet<LocalId> needed;
    auto visit = [&](const Instruction& instruction) {
        for (const Operand& operand : instruction.operands) {
            LocalId parameter = operand.place ? parameterOf.lookup(operand.place.local) : LocalId();
            if (!parameter || operand.kind == Operand::Read || operand.kind == Operand::Copy) continue;
            // Only an enum is never changed in place by whoever gets it back.
            TypeId type = function.locals[operand.place.local].type;
            if (returnsAsItIs(function, instruction, returned) && program.types.isEnum(type) &&
                program.types.isCopyable(type))
                continue;
            if (isTakenWhole(function, instruction) && function.locals[instruction.result.local].isOwned)
                parameterOf[instruction.result.local] = parameter;
            else
                needed.insert(parameter);
        }
    };
    for (size_t known = 0; known < parameterOf.size();) {
        known = parameterOf.size();
        function.forEachInstruction(visit);
    }
    for (auto [local, parameter] : parameterOf)
        if (writes.lookup(local) > 1) needed.insert(parameter);
    DenseSet<LocalId> onlyRead;
    for (auto [local, parameter] : parameterOf)
        if (!needed.contains(parameter)) onlyRead.insert(local);
    return onlyRead;
}

/// Gives the positions of the parameters that it has borrowed.
SmallVector<size_t> borrowWhatIsOnlyRead(Program& program, Function& function) {
    DenseSet<LocalId> onlyRead = findWhatIsOnlyRead(program, function);
    if (onlyRead.empty()) return {};
    for (Block& block : function.blocks) {
        llvm::erase_if(block, [&](const Instruction& drop) {
            return drop.op == Op::Drop && !drop.operands[0].place.isIndirect &&
                   onlyRead.contains(drop.operands[0].place.local);
        });
        for (Instruction& instruction : block)
            for (Operand& operand : instruction.operands)
                if (operand.kind == Operand::Take && onlyRead.contains(operand.place.local))
                    operand.kind = onlyRead.contains(instruction.result.local) ? Operand::Read : Operand::Copy;
    }
    for (LocalId local : onlyRead) function.locals[local].isOwned = false;
    SmallVector<size_t> positions;
    for (auto [position, parameter] : llvm::enumerate(function.parameters))
        if (onlyRead.contains(parameter)) positions.push_back(position);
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
    // A function that hands its parameter on to one that now borrows it may only read it in turn.
    std::vector<bool> isPending(program.functions.size(), true);
    for (int round = 0; round < MostRounds && llvm::is_contained(isPending, true); ++round) {
        std::vector<SmallVector<size_t>> borrowed(program.functions.size());
        for (FunctionId id : program.functions.ids())
            if (isPending[id.index] && !isTaken[id.index] && !program.functions[id].isRemoved())
                borrowed[id.index] = borrowWhatIsOnlyRead(program, program.functions[id]);
        for (auto [index, function] : llvm::enumerate(program.functions)) {
            bool isAffected = false;
            function.forEachInstruction(
                [&](const Instruction& call) { isAffected |= call.op == Op::Call && !borrowed[call.index].empty(); });
            if (isAffected) dropAfterCalls(function, borrowed);
            isPending[index] = isAffected;
        }
    }
}

} // namespace jade::mir

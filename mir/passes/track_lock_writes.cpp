// A trap under a lock poisons it, unless the action has not begun to change the guarded value. This pass gives each
// function that can be such an action a flag, which it clears before anything that may write through its `inout`
// parameter, and reports to the runtime when it fails:
//
//     x = element all, i  else L             isUnchanged = 1
//     call push(&all, x)  else L      =>     x = element all, i  else L
//     ...                                    isUnchanged = 0
//  L: fail                                   call push(&all, x)  else L
//                                            ...
//                                         L: noteGuardedValue(isUnchanged)
//                                            fail
//
// The action is the last function that a trap leaves before the lock is released, so its report is the one that counts.
// Without a report, the lock is poisoned.

#include "mir/passes/passes.h"

namespace jade::mir {
namespace {

bool callsRuntime(const Instruction& instruction, Intrinsic intrinsic) {
    return instruction.op == Op::CallRuntime && instruction.index == static_cast<uint32_t>(intrinsic);
}

/// The types of the values that some lock guards.
DenseSet<TypeId> guardedTypes(const Program& program) {
    DenseSet<TypeId> types;
    for (const Function& function : program.functions) {
        bool releasesLock = false;
        function.forEachInstruction(
            [&](const Instruction& call) { releasesLock |= callsRuntime(call, Intrinsic::releaseLock); });
        if (!releasesLock) continue;
        function.forEachInstruction([&](const Instruction& call) {
            // The operands of a closure's call are its code, its captures and the arguments.
            if (call.op == Op::CallIndirect && call.operands.size() > 2 && call.operands[2].kind == Operand::Address)
                types.insert(call.operands[2].place.type);
        });
    }
    return types;
}

/// Making room, or an own copy, changes nothing that can be seen. But whatever is called next may write there.
bool preparesWrite(const Instruction& instruction) {
    return instruction.op == Op::Unshare || instruction.op == Op::Reserve;
}

/// A function with a loop has one.
bool hasBackwardEdge(const Function& function) {
    return llvm::any_of(function.blocks.ids(), [&](BlockId block) {
        return llvm::any_of(function.blocks[block], [&](const Instruction& instruction) {
            bool goesBack = false;
            instruction.forEachEdge([&](BlockId target) { goesBack |= target.index <= block.index; });
            return goesBack;
        });
    });
}

/// Finds the instructions that may write through an `inout` parameter.
class WriteFinder {
public:
    explicit WriteFinder(Program& program) : program_(program) {}

    /// By local: whether it may point into the parameter's value.
    using Aliases = std::vector<bool>;

    Aliases aliasesOf(const Function& function, LocalId parameter) const {
        Aliases aliases(function.locals.size());
        aliases[parameter.index] = true;
        for (bool hasGrown = true; std::exchange(hasGrown, false);) {
            function.forEachInstruction([&](const Instruction& instruction) {
                const Place& result = instruction.result;
                if (!result || result.isIndirect || aliases[result.local.index] || !givesAlias(instruction, aliases))
                    return;
                aliases[result.local.index] = hasGrown = true;
            });
        }
        return aliases;
    }

    bool mayWrite(const Instruction& instruction, const Aliases& aliases) {
        // The flag that says that a field is in use is no part of the value.
        if (instruction.op >= Op::CheckLock && instruction.op <= Op::Unlock) return false;
        if (isInValue(instruction.result, aliases)) return true;
        // A pointer that is stored elsewhere is not followed.
        if (instruction.result.isIndirect && givesAlias(instruction, aliases) &&
            llvm::any_of(instruction.operands, [&](const Operand& operand) { return isPointer(operand, aliases); }))
            return true;
        for (auto [position, operand] : llvm::enumerate(instruction.operands)) {
            if ((isTaken(operand) || instruction.op == Op::Drop) && isInValue(operand.place, aliases)) return true;
            if (isPointer(operand, aliases) && mayWriteThrough(instruction, position)) return true;
        }
        return false;
    }

    /// For an instruction that may write: whether it has not if it fails, as a call that checks an index first.
    bool writesOnlyOnSuccess(const Instruction& instruction, const Aliases& aliases) {
        if (instruction.op >= Op::Add && instruction.op <= Op::Div) return true;
        if (instruction.op != Op::Call || isInValue(instruction.result, aliases)) return false;
        for (auto [position, operand] : llvm::enumerate(instruction.operands)) {
            if (isTaken(operand) && isInValue(operand.place, aliases)) return false;
            if (isPointer(operand, aliases) && failsAfterWriting(FunctionId(instruction.index), position)) return false;
        }
        return true;
    }

    /// Records all that this finder can be asked about a function, for the builds in which it is external.
    void summarise(FunctionId id) {
        Function& function = program_.functions[id];
        if (canFail({.op = Op::Call, .index = id.index, .failure = Function::Entry}))
            function.summary.add(Effect::FailsAsWritten);
        for (size_t position = 0; position < function.parameters.size(); ++position) {
            if (writesParameter(id, position)) function.summary.writtenParameters |= bitFor(position);
            if (failsAfterWriting(id, position)) function.summary.halfWrittenParameters |= bitFor(position);
        }
    }

private:
    /// The parameters that have no bit of their own share the last.
    static uint32_t bitFor(size_t position) { return uint32_t{1} << std::min<size_t>(position, 31); }

    static bool isTaken(const Operand& operand) {
        return operand.kind == Operand::Take || operand.kind == Operand::Move;
    }

    static bool isInValue(const Place& place, const Aliases& aliases) {
        return place && place.isIndirect && aliases[place.local.index];
    }

    /// Whether the operand is an address in the value. What is passed by value is read-only to whoever gets it.
    static bool isPointer(const Operand& operand, const Aliases& aliases) {
        if (!operand.place || !aliases[operand.place.local.index]) return false;
        return operand.kind == Operand::Address || operand.type() == Types::Address;
    }

    bool givesAlias(const Instruction& instruction, const Aliases& aliases) const {
        auto isAlias = [&](const Operand& operand) {
            if (!operand.place || !aliases[operand.place.local.index]) return false;
            // A copy is unshared before it is written to, except that of a type that is never copied on write.
            return operand.kind != Operand::Copy || program_.layouts.isObservable(operand.type());
        };
        if (instruction.findsItem()) return isAlias(instruction.operands[0]);
        bool isCall = instruction.op >= Op::Call && instruction.op <= Op::CallRuntime;
        // What a call gives is a value of its own, or else a raw pointer.
        if (isCall && program_.layouts[instruction.result.type].isCounted) return false;
        return llvm::any_of(instruction.operands, isAlias);
    }

    /// For an operand that is an address.
    bool mayWriteThrough(const Instruction& instruction, size_t position) {
        if (instruction.op == Op::Assign || instruction.findsItem()) return false;
        return instruction.op != Op::Call || writesParameter(FunctionId(instruction.index), position);
    }

    bool writesParameter(FunctionId id, size_t position) {
        if (const Function& callee = program_.functions[id]; callee.isExternal)
            return (callee.summary.writtenParameters & bitFor(position)) != 0;
        // A recursion finds this first answer, which is the safe one.
        auto [known, isNew] = writers_.try_emplace({id.index, position}, true);
        const Function& function = program_.functions[id];
        if (!isNew || function.isRemoved() || depth_ == DeepestCall) return known->second;
        if (!function.locals[function.parameters[position]].pointee) return true;

        ++depth_;
        Aliases aliases = aliasesOf(function, function.parameters[position]);
        bool writes = false;
        function.forEachInstruction([&](const Instruction& step) { writes = writes || mayWrite(step, aliases); });
        --depth_;
        return writers_[{id.index, position}] = writes;
    }

    /// Every call still has a failure edge here, and loops have not got their polls yet.
    bool canFail(const Instruction& instruction) {
        if (!instruction.failure || instruction.op != Op::Call) return bool(instruction.failure);
        const Function& callee = program_.functions[FunctionId(instruction.index)];
        if (callee.isExternal) return callee.summary.has(Effect::FailsAsWritten);
        auto [known, isNew] = failing_.try_emplace(instruction.index, true);
        if (!isNew || callee.isRemoved() || depth_ == DeepestCall) return known->second;

        ++depth_;
        bool fails = hasBackwardEdge(callee);
        callee.forEachInstruction([&](const Instruction& step) { fails = fails || canFail(step); });
        --depth_;
        return failing_[instruction.index] = fails;
    }

    bool failsAfterWriting(FunctionId id, size_t position) {
        if (const Function& callee = program_.functions[id]; callee.isExternal)
            return (callee.summary.halfWrittenParameters & bitFor(position)) != 0;
        auto [known, isNew] = lateFailers_.try_emplace({id.index, position}, true);
        const Function& function = program_.functions[id];
        if (!isNew || function.isRemoved() || depth_ == DeepestCall) return known->second;
        if (!function.locals[function.parameters[position]].pointee) return true;

        ++depth_;
        Aliases aliases = aliasesOf(function, function.parameters[position]);
        // By block: it can be reached after a write. An edge that leads back after one may be a loop, whose poll can
        // fail.
        std::vector<bool> followsWrite(function.blocks.size());
        bool fails = false;
        for (BlockId block : function.blocks.ids()) {
            bool hasWritten = followsWrite[block.index];
            for (const Instruction& step : function.blocks[block]) {
                bool writes = mayWrite(step, aliases);
                bool isHalfDone = writes && !preparesWrite(step) && !writesOnlyOnSuccess(step, aliases);
                if (hasWritten || isHalfDone) fails = fails || step.op == Op::Fail || canFail(step);
                hasWritten |= writes;
                for (BlockId target : step.targets) {
                    fails |= hasWritten && target.index <= block.index;
                    if (hasWritten) followsWrite[target.index] = true;
                }
            }
        }
        --depth_;
        return lateFailers_[{id.index, position}] = fails;
    }

    /// Below this many calls, a parameter counts as written, so that the compiler's own stack stays small.
    static constexpr size_t DeepestCall = 100;

    Program& program_;
    DenseMap<std::pair<uint32_t, size_t>, bool> writers_;
    DenseMap<std::pair<uint32_t, size_t>, bool> lateFailers_;
    DenseMap<uint32_t, bool> failing_;
    size_t depth_ = 0;
};

bool onlyFindsPlace(const Instruction& instruction) {
    return instruction.findsItem() || instruction.op == Op::Guard || instruction.op == Op::Assign;
}

/// Whether it only hands the value on to another closure, as the adapters between two function types do. That closure
/// can be an action too, so its report stands.
bool onlyForwards(WriteFinder& finder, const Function& function, LocalId parameter) {
    WriteFinder::Aliases aliases = finder.aliasesOf(function, parameter);
    SmallVector<const Instruction*> steps;
    function.forEachInstruction([&](const Instruction& instruction) {
        if (instruction.failure || finder.mayWrite(instruction, aliases)) steps.push_back(&instruction);
    });
    if (steps.size() != 1 || steps[0]->op != Op::CallIndirect || steps[0]->operands.size() < 3) return false;
    const Operand& argument = steps[0]->operands[2];
    bool passesValue = argument.kind == Operand::Address &&
                       argument.place == Place{parameter, function.locals[parameter].pointee, 0, true};
    return passesValue && steps[0]->operands[1].type() == Types::Box && !hasBackwardEdge(function);
}

/// The function with its flag. `parameter` is the one that gets the guarded value.
Function withFlag(WriteFinder& finder, const Function& original, LocalId parameter) {
    Function function = original;
    WriteFinder::Aliases aliases = finder.aliasesOf(original, parameter);
    Place flag = function.whole(function.locals.add({Types::U64}));
    auto setFlag = [&](bool isUnchanged, uint32_t location) -> Instruction {
        return {.op = Op::Assign,
                .result = flag,
                .operands = {Operand::bits(Types::U64, isUnchanged ? 1 : 0)},
                .location = location};
    };

    for (BlockId id : function.blocks.ids()) {
        Block& block = function.blocks[id];
        block.clear();
        if (id == Function::Entry) block.push_back(setFlag(true, original.blocks[id].front().location));
        bool isPrepared = false;
        for (const Instruction& instruction : original.blocks[id]) {
            bool writes = finder.mayWrite(instruction, aliases);
            bool mayUseRoom = isPrepared && instruction.op == Op::Call;
            bool writesOnSuccess = writes && !mayUseRoom && finder.writesOnlyOnSuccess(instruction, aliases);
            if (preparesWrite(instruction)) {
                isPrepared |= writes;
            } else if (!writesOnSuccess && (writes || (isPrepared && !onlyFindsPlace(instruction)))) {
                block.push_back(setFlag(false, instruction.location));
                isPrepared = false;
            }
            if (instruction.op == Op::Fail)
                block.push_back({.op = Op::CallRuntime,
                                 .operands = {Operand::read(flag)},
                                 .index = static_cast<uint32_t>(Intrinsic::noteGuardedValue),
                                 .location = instruction.location});
            block.push_back(instruction);
            if (writesOnSuccess) block.push_back(setFlag(false, instruction.location));
        }
    }
    return function;
}

} // namespace

void trackLockWrites(Program& program) {
    // A debug build takes every type to be guarded by a lock in some other part of the program.
    DenseSet<TypeId> guarded = program.isRelease ? guardedTypes(program) : DenseSet<TypeId>();
    if (program.isRelease && guarded.empty()) return;
    WriteFinder finder(program);
    for (FunctionId id : program.functions.ids())
        if (const Function& function = program.functions[id];
            function.stableName && !function.stableName.namesProgram())
            finder.summarise(id);
    // The finder reads the functions as they were, so none is replaced before all are done.
    std::vector<std::pair<FunctionId, Function>> actions;
    for (FunctionId id : program.functions.ids()) {
        const Function& function = program.functions[id];
        if (!function.mayBeActionOfLock()) continue;
        TypeId pointee = function.locals[function.parameters[1]].pointee;
        if ((!program.isRelease || guarded.contains(pointee)) &&
            !onlyForwards(finder, function, function.parameters[1]))
            actions.emplace_back(id, withFlag(finder, function, function.parameters[1]));
    }
    for (auto& [id, function] : actions) program.functions[id] = std::move(function);
}

} // namespace jade::mir

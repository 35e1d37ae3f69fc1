// The passes that decide, from the whole program, which checks and failure edges are needed.

#include "mir/passes/call_graph.h"
#include "mir/passes/flow.h"
#include "mir/passes/passes.h"

namespace jade::mir {
namespace {

/// A frame up to this size needs no check of its own: even a long chain of them fits in the stack's reserve.
constexpr size_t LargestUncheckedFrame = 4096;

size_t frameSizeOf(Program& program, const Function& function) {
    size_t size = 0;
    for (const Local& local : function.locals) size += program.layouts[local.type].size;
    return size;
}

} // namespace

void addStackCheck(Function& function) {
    Block unwind;
    for (LocalId parameter : llvm::reverse(function.parameters))
        if (function.locals[parameter].isOwned)
            unwind.push_back({Op::Drop, {}, {Operand::read(function.whole(parameter))}});
    unwind.push_back({Op::Fail});
    Instruction check{.op = Op::CheckStack,
                      .trap = rt::Trap::StackOverflow,
                      .failure = function.blocks.add(std::move(unwind)),
                      .location = function.location};
    Block& entry = function.blocks[Function::Entry];
    entry.insert(entry.begin(), std::move(check));
}

void spellOutLocks(Function& function) {
    function.forEachInstruction([](Instruction& instruction) {
        if (instruction.op < Op::CheckLock || instruction.op > Op::Unlock) return;
        if (instruction.op != Op::CheckLock) instruction.result = instruction.operands.pop_back_val().place;
        instruction.operands.push_back(Operand::bits(Types::U8, instruction.op == Op::Lock ? 1 : 0));
        instruction.op = instruction.op == Op::CheckLock ? Op::Guard : Op::Assign;
    });
}

void resolveLocks(Program& program) {
    std::vector<bool> hasLocks(program.functions.size());
    for (auto [index, function] : llvm::enumerate(program.functions))
        function.forEachInstruction([&](const Instruction& instruction) {
            if (instruction.op >= Op::CheckLock && instruction.op <= Op::Unlock) hasLocks[index] = true;
        });
    if (!llvm::is_contained(hasLocks, true)) return;
    CallGraph calls(program);
    std::vector<bool> checksLocks =
        calls.reaching([](const Instruction& instruction) { return instruction.op == Op::CheckLock; });
    DenseSet<uint32_t> neededKeys;
    std::vector<DenseSet<std::pair<LocalId, uint32_t>>> neededLocks(program.functions.size());
    for (auto [function, needed] : llvm::zip(program.functions, neededLocks)) {
        for (BlockId block : function.blocks.ids()) {
            for (auto [position, lock] : llvm::enumerate(function.blocks[block])) {
                if (lock.op != Op::Lock) continue;
                bool isUnseen = followPaths(function, block, position, [&](const Instruction& next, bool& /*flag*/) {
                    if (next.op == Op::Unlock && next.operands[0].place == lock.operands[0].place) return Step::EndPath;
                    auto callee = calls.calleeOf(next);
                    return (next.op == Op::CheckLock && next.index == lock.index) || (callee && checksLocks[*callee])
                               ? Step::Abort
                               : Step::Continue;
                });
                if (isUnseen) continue;
                neededKeys.insert(lock.index);
                needed.insert({lock.operands[0].place.local, lock.index});
            }
        }
    }

    for (auto [index, function, needed] : llvm::enumerate(program.functions, neededLocks)) {
        if (!hasLocks[index]) continue;
        for (Block& block : function.blocks) {
            llvm::erase_if(block, [&](const Instruction& instruction) {
                if (instruction.op == Op::CheckLock) return !neededKeys.contains(instruction.index);
                return (instruction.op == Op::Lock || instruction.op == Op::Unlock) &&
                       !program.locksOfLinks.contains(instruction.index) &&
                       !needed.contains({instruction.operands[0].place.local, instruction.index});
            });
        }
        spellOutLocks(function);
        simplify(program, function);
    }
}

void insertStackChecks(Program& program) {
    CallGraph calls(program);
    std::vector<bool> isChecked(calls.size());
    // Checking the functions that are called indirectly breaks most cycles, and leaves their direct callees free.
    std::vector<bool> isRecursive = calls.inCycles(isChecked);
    for (CallGraph::Node node : calls.escaping()) isChecked[node] = isRecursive[node];
    isRecursive = calls.inCycles(isChecked);
    // The runtime calls these directly and takes no failure from them. It bounds the depth of their recursion itself.
    for (const ObjectCode& code : program.objectCode)
        if (code.dropParts) isRecursive[code.dropParts.index] = false;
    for (auto [index, function] : llvm::enumerate(program.functions))
        if (!function.isRemoved() &&
            (isChecked[index] || isRecursive[index] || frameSizeOf(program, function) > LargestUncheckedFrame))
            addStackCheck(function);
}

void pruneFailures(Program& program) {
    // What fails by itself makes its callers able to fail. A throw is the only other thing that sets the status.
    std::vector<SmallVector<FunctionId>> callers(program.functions.size());
    std::vector<FunctionId> failing;
    for (FunctionId id : program.functions.ids()) {
        program.functions[id].canFail = false;
        program.functions[id].forEachInstruction([&](const Instruction& instruction) {
            if (instruction.op == Op::Call)
                callers[instruction.index].push_back(id);
            else if (instruction.failure || instruction.result == Function::Status)
                failing.push_back(id);
        });
    }
    while (!failing.empty()) {
        FunctionId id = failing.back();
        failing.pop_back();
        if (!std::exchange(program.functions[id].canFail, true)) llvm::append_range(failing, callers[id.index]);
    }
    for (Function& function : program.functions) {
        bool hasChanged = false;
        function.forEachInstruction([&](Instruction& call) {
            if (call.op != Op::Call || !call.failure || program.functions[FunctionId(call.index)].canFail) return;
            call.failure = {};
            hasChanged = true;
        });
        if (hasChanged) removeDeadBlocks(program, function);
    }
}

} // namespace jade::mir

// Decides which locks of shared variables are needed, and spells those out:
//
//     check_lock [obj+16]                 guard [obj+16] == 0
//     lock [obj+16]               =>      [obj+16] = 1
//     call push(&[obj+8], x)              call push(&[obj+8], x)
//     unlock [obj+16]                     [obj+16] = 0
//
// A lock goes if no code under it checks any. The checks of a field go if it is never locked.
// Only a release build can know that. A debug build keeps them all, and assumes that a `Drop` method may check any.

#include "mir/passes/call_graph.h"
#include "mir/passes/flow.h"
#include "mir/passes/passes.h"

namespace jade::mir {
namespace {

bool isLockInstruction(const Instruction& instruction) {
    return instruction.op >= Op::CheckLock && instruction.op <= Op::Unlock;
}

bool hasLocks(const Function& function) {
    return llvm::any_of(function.blocks, [](const Block& block) { return llvm::any_of(block, isLockInstruction); });
}

/// What a Lock and its Unlocks have in common within a function: the local that has the object, and the key.
using LockId = std::pair<LocalId, uint32_t>;

LockId idOf(const Instruction& lock) { return {lock.operands[0].place.local, lock.index}; }

class LockResolver {
public:
    explicit LockResolver(Program& program)
        : program_(program), calls_(program),
          checksLocks_(
              calls_.findEffect(Effect::ChecksLock, [](const Instruction& step) { return step.op == Op::CheckLock; })) {
        if (program.hasCycles && program.cyclesHaveDropMethods) findWhatCyclesTouch();
    }

    void run(ArrayRef<Function*> functions) {
        std::vector<Needs> needs;
        for (const Function* function : functions) needs.push_back(needsOf(*function));
        for (auto [function, needed] : llvm::zip(functions, needs)) rewrite(*function, needed);
    }

private:
    struct Needs {
        /// Code under these can check a lock.
        DenseSet<LockId> locks;
        /// Under these, the cycle collector could run a `Drop` method that checks the same key. It is told to wait.
        DenseSet<LockId> counted;
    };

    void findWhatCyclesTouch() {
        collects_ = calls_.findEffect(Effect::CollectsCycles,
                                      [&](const Instruction& step) { return calls_.collectsCycles(step); });
        if (!program_.isRelease) return;
        for (auto [function, isReached] : llvm::zip(program_.functions, calls_.reachedByDropMethods()))
            if (isReached)
                function.forEachInstruction([&](const Instruction& step) {
                    if (step.op == Op::CheckLock) keysOfDropMethods_.insert(step.index);
                });

        // To drop a move-only value in a dead cycle, the collector empties the field that has it, and locks that.
        for (auto [object, code] : llvm::zip(program_.layouts.objects(), program_.objectCode))
            if (code.close && !code.links.empty() && !program_.types.policiesOf(object.type).isShared)
                checkedKeys_ = program_.locksOfLinks;
    }

    /// Whether an instruction that passes the test, or a call of a function that is marked, can run under a lock.
    bool canRunUnder(const Function& function, BlockId block, size_t position, const std::vector<bool>& isMarked,
                     llvm::function_ref<bool(const Instruction&)> test) const {
        Place lock = function.blocks[block][position].operands[0].place;
        return !followPaths(function, block, position, [&](const Instruction& next, bool& /*flag*/) {
            if (next.op == Op::Unlock && next.operands[0].place == lock) return Step::EndPath;
            auto callee = calls_.calleeOf(next);
            return test(next) || (callee && isMarked[*callee]) ? Step::Abort : Step::Continue;
        });
    }

    Needs needsOf(const Function& function) {
        Needs needs;
        for (BlockId block : function.blocks.ids()) {
            for (auto [position, lock] : llvm::enumerate(function.blocks[block])) {
                auto checksIt = [&](const Instruction& next) {
                    return next.op == Op::CheckLock && next.index == lock.index;
                };
                if (lock.op != Op::Lock || !canRunUnder(function, block, position, checksLocks_, checksIt)) continue;
                checkedKeys_.insert(lock.index);
                needs.locks.insert(idOf(lock));

                auto collects = [&](const Instruction& next) { return calls_.collectsCycles(next); };
                if ((!program_.isRelease || keysOfDropMethods_.contains(lock.index)) &&
                    canRunUnder(function, block, position, collects_, collects))
                    needs.counted.insert(idOf(lock));
            }
        }
        return needs;
    }

    bool isKept(const Instruction& instruction, const Needs& needs) const {
        if (!program_.isRelease) return true;
        if (instruction.op == Op::CheckLock) return checkedKeys_.contains(instruction.index);
        // The cycle collector looks at the locks of links, to skip the fields that are being changed.
        return program_.locksOfLinks.contains(instruction.index) || needs.locks.contains(idOf(instruction));
    }

    void rewrite(Function& function, const Needs& needs) const {
        for (Block& block : function.blocks) {
            for (Instruction& instruction : std::exchange(block, {})) {
                if (isLockInstruction(instruction) && !isKept(instruction, needs)) continue;
                bool isLock = instruction.op == Op::Lock;
                if ((isLock || instruction.op == Op::Unlock) && needs.counted.contains(idOf(instruction)))
                    block.push_back({.op = Op::CallRuntime,
                                     .operands = {Operand::bits(Types::I64, isLock ? 1 : -1)},
                                     .index = static_cast<uint32_t>(Intrinsic::countLentVariables),
                                     .location = instruction.location});
                block.push_back(std::move(instruction));
            }
        }
        spellOutLocks(function);
        simplify(program_, function);
    }

    Program& program_;
    CallGraph calls_;
    /// By node of the call graph: whether it can get to a CheckLock, and whether to a collection of cycles.
    std::vector<bool> checksLocks_;
    std::vector<bool> collects_;
    /// The keys whose checks stay.
    DenseSet<uint32_t> checkedKeys_;
    /// The keys that a `Drop` method can check. Empty unless a cycle can have such a method.
    DenseSet<uint32_t> keysOfDropMethods_;
};

} // namespace

void spellOutLocks(Function& function) {
    function.forEachInstruction([](Instruction& instruction) {
        if (!isLockInstruction(instruction)) return;
        if (instruction.op != Op::CheckLock) instruction.result = instruction.operands.pop_back_val().place;
        instruction.operands.push_back(Operand::bits(Types::U8, instruction.op == Op::Lock ? 1 : 0));
        instruction.op = instruction.op == Op::CheckLock ? Op::Guard : Op::Assign;
    });
}

void resolveLocks(Program& program) {
    std::vector<Function*> functions;
    for (Function& function : program.functions)
        if (hasLocks(function)) functions.push_back(&function);
    // A debug build needs the summaries in any case.
    if (!functions.empty() || !program.isRelease) LockResolver(program).run(functions);
}

} // namespace jade::mir

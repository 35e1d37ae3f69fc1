// The two passes that get rid of copies. Lowering copies whenever a place is read into something that owns it.

#include "mir/builder.h"
#include "mir/passes/call_graph.h"
#include "mir/passes/flow.h"
#include "mir/passes/passes.h"
#include "mir/watched_values.h"

#include <llvm/ADT/SetVector.h>

namespace jade::mir {
namespace {

void forEachCopy(Program& program, Function& function, llvm::function_ref<void(const Loans&, BlockId, size_t)> visit) {
    std::optional<Loans> loans;
    for (BlockId block : function.blocks.ids()) {
        for (auto [position, instruction] : llvm::enumerate(function.blocks[block])) {
            if (instruction.op != Op::Assign || instruction.operands[0].kind != Operand::Copy) continue;
            if (!loans) loans.emplace(program, function);
            visit(*loans, block, position);
        }
    }
}

/// Whether an instruction can let go of something that another function can see, or relies on its count.
bool releasesIndirectly(const Instruction& instruction) {
    return instruction.trap == rt::Trap::ValueInUse || (instruction.updatesResult() && instruction.result.isIndirect) ||
           llvm::any_of(instruction.operands, [](const Operand& operand) {
               return operand.place.isIndirect && (operand.kind == Operand::Take || operand.kind == Operand::Move);
           });
}

/// The owned locals that are set once and then only read and dropped.
std::vector<bool> readOnlyLocals(const Function& function) {
    std::vector<uint32_t> changes(function.locals.size());
    function.forEachInstruction([&](const Instruction& instruction) {
        if (instruction.result && (!instruction.result.isIndirect || instruction.result.region == Region::Length))
            ++changes[instruction.result.local.index];
        for (const Operand& operand : instruction.operands)
            if (!operand.isConstant() && !operand.place.isIndirect && operand.kind != Operand::Read &&
                operand.kind != Operand::Copy)
                changes[operand.place.local.index] += 2;
    });
    std::vector<bool> isReadOnly;
    for (LocalId local : function.locals.ids())
        isReadOnly.push_back(function.locals[local].isOwned && changes[local.index] == 1);
    return isReadOnly;
}

/// Whether a `Drop` method or a `Weak` might tell if this copy were a move.
bool isObservable(Program& program, const Instruction& copy) {
    return !copy.isLetGo && program.layouts.isObservable(copy.operands[0].type());
}

/// Whether it is the branch that leads to a `catch` if the status is the address of that one's slot. No trap goes
/// there.
bool entersCatch(const Instruction& branch) {
    return branch.op == Op::Branch && branch.comparison == Comparison::Equal &&
           branch.operands[0].place == Function::Status && branch.operands[1].kind == Operand::Address;
}

/// Whether a copy could be a move, since nothing reads its source afterwards. With `ignoresTraps`, the paths that only
/// a trap takes do not count.
bool isLastUse(Program& program, const Function& function, const Loans& loans, BlockId block, size_t position,
               bool ignoresTraps) {
    const Instruction& copy = function.blocks[block][position];
    Place source = copy.operands[0].place;
    if (copy.isOverwritten && ignoresTraps) return true;
    if (!loans.isOwner(source)) return false;
    auto covers = [&](Place place) {
        return loans.overlap(place, source) && place.offset <= source.offset &&
               place.offset + program.layouts[place.type].size >= source.offset + program.layouts[source.type].size;
    };
    return followPaths(function, block, position, [&](const Instruction& next, bool& isTrapping) {
        if (next.failure || next.result == Function::Status) isTrapping = false;
        if (isTrapping && entersCatch(next)) return Step::SkipFirstTarget;
        if (loans.uses(next, source) || (source.isIndirect && (next.op == Op::Return || next.op == Op::Fail)))
            return Step::Abort;
        Place ended = next.op == Op::Drop ? next.operands[0].place : next.result;
        if (ended && covers(ended)) return Step::EndPath;
        if (next.mayThrow) return Step::Continue;
        return ignoresTraps ? Step::SkipFailure : Step::FlagFailure;
    });
}

/// A debug build cannot know whether some other part of the program looks at an `inout` argument after a trap, or can
/// see a value die. So flags decide whether a copy is made. Native code gets their values when its fragments are
/// joined. The values that are set here are for the interpreter.
class CopyFlags {
public:
    /// An instruction that copies, but has to do so only if one of the flags for its type is set.
    struct Choice {
        BlockId block;
        size_t position;
        SmallVector<FlagByte, FlagByteCount> flags;
        /// What happens in its place otherwise.
        Instruction cheaper;
    };

    explicit CopyFlags(Program& program) : program_(program) {
        for (StaticId id : program.statics.ids()) {
            TypeId type = program.statics[id].flagFor;
            if (type) flags_[type] = id;
            if (type && program.weakTargets) setSeenDying(id);
        }
    }

    /// Whether the flag SeenDying can stand in for `Layouts::isObservable`.
    bool decideFor(TypeId type) {
        auto [known, isNew] = movesByFlag_.try_emplace(type);
        if (isNew) known->second = program_.weakTargets && movesByFlag(program_, type);
        return known->second;
    }

    /// The choices of a block have to be in the order of their positions.
    void addBranches(FunctionId function, ArrayRef<Choice> choices) {
        for (const Choice& choice : llvm::reverse(choices)) addBranch(function, choice);
        // This also puts the blocks in order again.
        if (!choices.empty()) removeDeadBlocks(program_, program_.functions[function]);
    }

    void setSeenAfterTrap(ArrayRef<TypeId> owners) {
        for (auto [type, flags] : flags_)
            if (llvm::any_of(owners, [&](TypeId owner) { return program_.layouts.canReach(owner, type); }))
                program_.statics[flags].bytes[SeenAfterTrap] = 1;
    }

private:
    StaticId flagsFor(TypeId type) {
        StaticId& flags = flags_[type];
        if (flags) return flags;
        flags = program_.statics.add({.bytes = std::string(FlagByteCount, '\0'), .flagFor = type});
        if (program_.weakTargets) setSeenDying(flags);
        return flags;
    }

    void setSeenDying(StaticId id) {
        Static& flags = program_.statics[id];
        auto isWeakTarget = [&](TypeId part) { return program_.weakTargets->contains(part); };
        flags.bytes[SeenDying] = llvm::any_of(watchedPartsOf(program_, flags.flagFor), isWeakTarget) ? 1 : 0;
    }

    void addBranch(FunctionId function, const Choice& choice) {
        Builder builder(program_, function, choice.block);
        BlockId copying = builder.addBlock();
        BlockId rest = builder.addBlock();
        Block& whole = builder.function.blocks[choice.block];
        Instruction copy = whole[choice.position];
        builder.function.blocks[rest].assign(whole.begin() + static_cast<ptrdiff_t>(choice.position) + 1, whole.end());
        whole.resize(choice.position);

        builder.location = copy.location;
        Operand flags = Operand::of(flagsFor(copy.operands[0].type()), Types::Address);
        for (FlagByte flag : choice.flags)
            builder.require(Comparison::Equal, Operand::read(builder.pointee(flags, Types::U8, flag)),
                            builder.integer(Types::U8, 0), copying);
        builder.append(choice.cheaper);
        builder.jump(rest);
        builder.moveTo(copying);
        builder.append(std::move(copy));
        builder.jump(rest);
    }

    Program& program_;
    DenseMap<TypeId, StaticId> flags_;
    DenseMap<TypeId, bool> movesByFlag_;
};

/// The moves of a debug build. Where only the whole program can tell whether one is allowed, it asks a flag:
///
///     %2 = copy [%1]      =>      if flag for the type: %2 = copy [%1]
///                                 else:                 %2 = take [%1]
void moveLastUsesByFlags(Program& program, FunctionId id, CopyFlags& flags) {
    Function& function = program.functions[id];
    SmallVector<CopyFlags::Choice, 0> choices;
    forEachCopy(program, function, [&](const Loans& loans, BlockId block, size_t position) {
        Instruction& copy = function.blocks[block][position];
        Place source = copy.operands[0].place;
        SmallVector<FlagByte, FlagByteCount> asked;
        if (isObservable(program, copy)) {
            if (!flags.decideFor(source.type)) return;
            asked.push_back(SeenDying);
        }
        if (!isLastUse(program, function, loans, block, position, false)) {
            if (!source.isIndirect || !isLastUse(program, function, loans, block, position, true)) return;
            asked.push_back(SeenAfterTrap);
        }
        if (asked.empty())
            copy.operands[0].kind = Operand::Take;
        else
            choices.push_back({block, position, asked, {Op::Assign, copy.result, {{Operand::Take, source}}}});
    });
    flags.addBranches(id, choices);
}

/// Gives each of these locals, which only borrow now, a *keeper*. That holds the value for as long as the local did if
/// something can see the value die, and otherwise holds nothing.
void addKeepers(Program& program, FunctionId id, ArrayRef<LocalId> borrowers, CopyFlags& flags) {
    Function& function = program.functions[id];
    DenseMap<LocalId, Place> keepers;
    for (LocalId local : borrowers)
        keepers[local] = function.whole(function.locals.add({function.locals[local].type, true}));
    auto keeperOf = [&](Place place) { return place && !place.isIndirect ? keepers.lookup(place.local) : Place(); };

    SmallVector<CopyFlags::Choice, 0> choices;
    for (BlockId block : function.blocks.ids()) {
        Block& rewritten = function.blocks[block];
        for (Instruction& instruction : std::exchange(rewritten, {})) {
            if (Place keeper = instruction.op == Op::Drop ? keeperOf(instruction.operands[0].place) : Place())
                instruction.operands[0].place = keeper;
            rewritten.push_back(instruction);
            Place keeper = keeperOf(instruction.result);
            if (!keeper) continue;
            choices.push_back({block, rewritten.size(), {SeenDying}, {Op::Zero, keeper}});
            rewritten.push_back({.op = Op::Assign,
                                 .result = keeper,
                                 .operands = {{Operand::Copy, instruction.result}},
                                 .location = instruction.location});
        }
    }
    flags.addBranches(id, choices);
}

} // namespace

void moveLastUses(Program& program) {
    // Only cleanup code, and what follows a time limit, can see what a trap leaves in an `inout` argument.
    llvm::SmallSetVector<TypeId, 4> cleanedUp;
    for (auto [object, code] : llvm::zip(program.layouts.objects(), program.objectCode))
        if (code.close) cleanedUp.insert(object.type);
    for (Function& function : program.functions) {
        function.forEachInstruction([&](const Instruction& exit) {
            if (exit.op != Op::Shield) return;
            for (const Operand& used : llvm::drop_begin(exit.operands)) {
                // A handler can hold anything, as a `Box` can.
                TypeId owner = program.types.isService(used.place.type) ? Types::Box : used.place.type;
                cleanedUp.insert(owner);
                if (!llvm::is_contained(function.seenAfterTrap, owner)) function.seenAfterTrap.push_back(owner);
            }
        });
        if (!program.isRelease) cleanedUp.insert_range(function.seenAfterTrap);
    }
    if (!program.isRelease) {
        CopyFlags flags(program);
        for (FunctionId id : program.functions.ids()) moveLastUsesByFlags(program, id, flags);
        return flags.setSeenAfterTrap(cleanedUp.getArrayRef());
    }
    auto isSeenAfterTrap = [&](TypeId type) {
        return program.features.hasTimeLimits ||
               llvm::any_of(cleanedUp, [&](TypeId owner) { return program.layouts.canReach(owner, type); });
    };
    for (Function& function : program.functions) moveLastUsesIn(program, function, isSeenAfterTrap);
}

void moveLastUsesIn(Program& program, Function& function, llvm::function_ref<bool(TypeId)> isSeenAfterTrap) {
    forEachCopy(program, function, [&](const Loans& loans, BlockId block, size_t position) {
        if (isObservable(program, function.blocks[block][position])) return;
        Operand& source = function.blocks[block][position].operands[0];
        bool ignoresTraps = source.place.isIndirect && !isSeenAfterTrap(source.type());
        if (isLastUse(program, function, loans, block, position, ignoresTraps)) source.kind = Operand::Take;
    });
}

void borrowCopies(Program& program) {
    CallGraph calls(program);
    std::vector<bool> releases = calls.findEffect(Effect::Releases, releasesIndirectly);
    CopyFlags flags(program);
    for (FunctionId id : program.functions.ids()) {
        Function& function = program.functions[id];
        std::vector<bool> isCandidate = readOnlyLocals(function);
        DenseSet<LocalId> borrowed;
        SmallVector<LocalId> kept;
        forEachCopy(program, function, [&](const Loans& loans, BlockId block, size_t position) {
            Instruction& copy = function.blocks[block][position];
            Place held = copy.result;
            SmallVector<Place, 2> lenders = loans.lendersOf(copy.operands[0].place);
            // A copy that has become a borrow keeps nothing alive for others.
            if (held.isIndirect || !isCandidate[held.local.index] ||
                llvm::any_of(lenders, [&](Place lender) { return borrowed.contains(lender.local); }))
                return;

            auto isLender = [&](Place place) {
                return place && llvm::any_of(lenders, [&](Place lender) { return loans.overlap(lender, place); });
            };
            auto endangers = [&](const Instruction& next) {
                auto callee = calls.calleeOf(next);
                return (callee && releases[*callee]) || releasesIndirectly(next) || isLender(next.result) ||
                       llvm::any_of(next.operands, [&](const Operand& operand) {
                           return (next.op == Op::Drop ||
                                   (operand.kind != Operand::Read && operand.kind != Operand::Copy)) &&
                                  isLender(operand.place);
                       });
            };
            bool outlivesLender = false;
            bool isSafe = followPaths(function, block, position, [&](const Instruction& next, bool& isEndangered) {
                if (next.op == Op::Drop && next.operands[0].place == held) {
                    outlivesLender |= isEndangered;
                    return Step::EndPath;
                }
                isEndangered |= endangers(next);
                return isEndangered && loans.uses(next, held) ? Step::Abort : Step::Continue;
            });
            if (!isSafe) return;
            if (outlivesLender && program.layouts.isObservable(held.type)) {
                if (!flags.decideFor(held.type) || held != function.whole(held.local)) return;
                kept.push_back(held.local);
            }
            copy.operands[0].kind = Operand::Read;
            borrowed.insert(held.local);
            for (Place lender : lenders) isCandidate[lender.local.index] = false;
        });
        for (LocalId local : borrowed) function.locals[local].isOwned = false;
        if (!kept.empty()) addKeepers(program, id, kept, flags);
        for (Block& block : function.blocks)
            llvm::erase_if(block, [&](const Instruction& drop) {
                return drop.op == Op::Drop && !drop.operands[0].place.isIndirect &&
                       borrowed.contains(drop.operands[0].place.local);
            });
    }
}

} // namespace jade::mir

// The two passes that get rid of copies. Lowering copies whenever a place is read into something that owns it.

#include "mir/builder.h"
#include "mir/passes/call_graph.h"
#include "mir/passes/flow.h"
#include "mir/passes/passes.h"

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

/// Whether a copy could be a move, since nothing reads its source afterwards. With `ignoresTraps`, the paths that only
/// a trap takes do not count.
bool isLastUse(Program& program, const Function& function, const Loans& loans, BlockId block, size_t position,
               bool ignoresTraps) {
    const Instruction& copy = function.blocks[block][position];
    Place source = copy.operands[0].place;
    if (!loans.isOwner(source) || (program.layouts.isObservable(source.type) && !copy.isLetGo)) return false;
    auto covers = [&](Place place) {
        return loans.overlap(place, source) && place.offset <= source.offset &&
               place.offset + program.layouts[place.type].size >= source.offset + program.layouts[source.type].size;
    };
    return followPaths(function, block, position, [&](const Instruction& next, bool& /*flag*/) {
        if (loans.uses(next, source) || (source.isIndirect && (next.op == Op::Return || next.op == Op::Fail)))
            return Step::Abort;
        Place ended = next.op == Op::Drop ? next.operands[0].place : next.result;
        if (ended && covers(ended)) return Step::EndPath;
        return ignoresTraps && !next.mayThrow ? Step::SkipFailure : Step::Continue;
    });
}

/// A debug build cannot know whether some other part of the program looks at an `inout` argument after a trap. So it
/// moves the value out, and puts a copy back if a flag says so. The flags are set once the whole program is known.
///
///     %2 = copy [%1]      =>      %2 = take [%1]
///                                 if flag for the type: [%1] = copy %2
class FlaggedMoves {
public:
    explicit FlaggedMoves(Program& program) : program_(program) {}

    void moveIn(FunctionId id) {
        Function& function = program_.functions[id];
        SmallVector<std::pair<BlockId, size_t>> flagged;
        forEachCopy(program_, function, [&](const Loans& loans, BlockId block, size_t position) {
            Operand& source = function.blocks[block][position].operands[0];
            if (!isLastUse(program_, function, loans, block, position, false)) {
                if (!source.place.isIndirect || !isLastUse(program_, function, loans, block, position, true)) return;
                flagged.emplace_back(block, position);
            }
            source.kind = Operand::Take;
        });
        for (auto [block, position] : llvm::reverse(flagged)) putBackAfter(id, block, position);
    }

    /// This is for the interpreter. Native code gets its flags when its fragments are joined.
    void setFlags(ArrayRef<TypeId> owners) {
        for (auto [type, flag] : flags_)
            if (llvm::any_of(owners, [&](TypeId owner) { return program_.layouts.canReach(owner, type); }))
                program_.statics[flag].bytes[0] = 1;
    }

private:
    void putBackAfter(FunctionId id, BlockId block, size_t position) {
        Builder builder(program_, id, block);
        BlockId rest = builder.addBlock();
        Block& whole = builder.function.blocks[block];
        Instruction move = whole[position];
        builder.function.blocks[rest].assign(whole.begin() + static_cast<ptrdiff_t>(position) + 1, whole.end());
        whole.resize(position + 1);

        Place source = move.operands[0].place;
        StaticId& flag = flags_[source.type];
        if (!flag) flag = program_.statics.add({.bytes = {'\0'}, .flagFor = source.type});
        builder.location = move.location;
        builder.require(Comparison::NotEqual,
                        Operand::read(builder.pointee(Operand::of(flag, Types::Address), Types::U8)),
                        builder.integer(Types::U8, 0), rest);
        builder.assign(source, {Operand::Copy, move.result});
        builder.jump(rest);
    }

    Program& program_;
    DenseMap<TypeId, StaticId> flags_;
};

} // namespace

void moveLastUses(Program& program) {
    // Only cleanup code, and what follows a time limit, can see what a trap leaves in an `inout` argument.
    llvm::SmallSetVector<TypeId, 4> cleanedUp;
    for (auto [object, code] : llvm::zip(program.layouts.objects(), program.objectCode))
        if (code.close) cleanedUp.insert(object.type);
    for (Function& function : program.functions) {
        function.forEachInstruction([&](const Instruction& exit) {
            if (exit.op != Op::Shield) return;
            TypeId owner = exit.operands[1].place.type;
            cleanedUp.insert(owner);
            if (!llvm::is_contained(function.seenAfterTrap, owner)) function.seenAfterTrap.push_back(owner);
        });
        if (!program.isRelease) cleanedUp.insert_range(function.seenAfterTrap);
    }
    if (!program.isRelease) {
        FlaggedMoves moves(program);
        for (FunctionId id : program.functions.ids()) moves.moveIn(id);
        return moves.setFlags(cleanedUp.getArrayRef());
    }
    auto isSeenAfterTrap = [&](TypeId type) {
        return program.features.hasTimeLimits ||
               llvm::any_of(cleanedUp, [&](TypeId owner) { return program.layouts.canReach(owner, type); });
    };
    for (Function& function : program.functions) moveLastUsesIn(program, function, isSeenAfterTrap);
}

void moveLastUsesIn(Program& program, Function& function, llvm::function_ref<bool(TypeId)> isSeenAfterTrap) {
    forEachCopy(program, function, [&](const Loans& loans, BlockId block, size_t position) {
        Operand& source = function.blocks[block][position].operands[0];
        bool ignoresTraps = source.place.isIndirect && !isSeenAfterTrap(source.type());
        if (isLastUse(program, function, loans, block, position, ignoresTraps)) source.kind = Operand::Take;
    });
}

void borrowCopies(Program& program) {
    CallGraph calls(program);
    std::vector<bool> releases = calls.findEffect(Effect::Releases, releasesIndirectly);
    for (Function& function : program.functions) {
        std::vector<bool> isCandidate = readOnlyLocals(function);
        DenseSet<LocalId> borrowed;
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
            bool isSafe = followPaths(function, block, position, [&](const Instruction& next, bool& isEndangered) {
                if (next.op == Op::Drop && next.operands[0].place == held)
                    return isEndangered && program.layouts.isObservable(held.type) ? Step::Abort : Step::EndPath;
                isEndangered |= endangers(next);
                return isEndangered && loans.uses(next, held) ? Step::Abort : Step::Continue;
            });
            if (!isSafe) return;
            copy.operands[0].kind = Operand::Read;
            borrowed.insert(held.local);
            for (Place lender : lenders) isCandidate[lender.local.index] = false;
        });
        for (LocalId local : borrowed) function.locals[local].isOwned = false;
        for (Block& block : function.blocks)
            llvm::erase_if(block, [&](const Instruction& drop) {
                return drop.op == Op::Drop && !drop.operands[0].place.isIndirect &&
                       borrowed.contains(drop.operands[0].place.local);
            });
    }
}

} // namespace jade::mir

#include "mir/passes/passes.h"

#include "mir/passes/huge_functions.h"
#include "mir/passes/start_up.h"

namespace jade::mir {

void runPasses(Program& program, llvm::function_ref<void(StringRef, llvm::function_ref<void()>)> around) {
    struct Pass {
        StringRef name;
        void (*run)(Program&);
        bool isForRelease = false;
    };
    // Moving comes before borrowing: a borrowed value cannot be handed on, and a moved one needs no count at all.
    static constexpr auto Passes = std::to_array<Pass>({
        {"simplify", simplifyAll},
        {"track-lock-writes", trackLockWrites},
        {"inline-chains", inlineChains, true},
        {"inline", inlineLibrary},
        {"remove-unused", removeUnused},
        {"spread-cold", spreadCold, true},
        {"bound-counters", boundCounters, true},
        {"split-structs", splitStructs, true},
        {"borrow-items", borrowItems, true},
        {"bind-code", bindCode, true},
        {"move-last-uses", moveLastUses},
        {"borrow-parameters", borrowParameters, true},
        {"borrow-copies", borrowCopies},
        {"stack-closures", stackClosures, true},
        {"resolve-locks", resolveLocks},
        {"guard-cycle-calls", guardCycleCalls},
        {"check-stack", insertStackChecks},
        {"prune-failures", pruneFailures},
        {"expand-ownership", expandOwnership},
        {"chunk-loops", chunkLoops},
        {"split-loops", splitLoops, true},
        {"join-latches", joinLatches, true},
        {"spread-cold", spreadCold, true},
        {"leave-start-up-cold", leaveStartUpCold, true},
        {"leave-huge-cold", leaveHugeFunctionsCold, true},
    });
    for (const Pass& pass : Passes)
        if (program.isRelease || !pass.isForRelease) around(pass.name, [&] { pass.run(program); });
}

void runPassesAlone(Program& program, Function& function) {
    simplify(program, function);
    moveLastUsesIn(program, function, [](TypeId) { return true; });
    spellOutLocks(function);
    if (function.canFail) addStackCheck(function);
    expandOwnershipIn(program, function);
}

void removeUnused(Program& program) {
    std::vector<bool> isUsed(program.functions.size());
    std::vector<bool> isStaticUsed(program.statics.size());
    std::vector<Operand> pending{Operand::of(program.entry)};
    for (FunctionId function : program.calledByExternals) pending.push_back(Operand::of(function));
    for (const Constant& constant : program.constants)
        if (!constant.value) pending.push_back(Operand::of(constant.initialiser));
    for (const ObjectCode& code : program.objectCode)
        for (FunctionId function : code.all())
            if (function) pending.push_back(Operand::of(function));

    while (!pending.empty()) {
        Operand next = pending.back();
        pending.pop_back();
        auto isSeen = (next.kind == Operand::Static ? isStaticUsed : isUsed)[next.value];
        if (isSeen) continue;
        isSeen = true;
        if (next.kind == Operand::Static) {
            for (const Static::Pointer& pointer : program.statics[StaticId(next.value)].pointers)
                pending.push_back(pointer.target);
            continue;
        }
        program.functions[FunctionId(next.value)].forEachInstruction([&](const Instruction& instruction) {
            if (instruction.op == Op::Call) pending.push_back(Operand::of(FunctionId(instruction.index)));
            for (const Operand& operand : instruction.operands)
                if (operand.kind == Operand::Static || operand.kind == Operand::Function) pending.push_back(operand);
        });
    }
    for (FunctionId id : program.functions.ids())
        if (!isUsed[id.index]) program.functions[id].blocks = {};
    for (StaticId id : program.statics.ids())
        if (!isStaticUsed[id.index]) program.statics[id] = {};
}

void spreadCold(Program& program) {
    if (llvm::none_of(program.functions, [](const Function& function) { return function.isCold; })) return;
    std::vector<FunctionId> pending{program.entry};
    for (FunctionId id : program.functions.ids())
        if (!program.functions[id].isLibrary) pending.push_back(id);
    for (const ObjectCode& code : program.objectCode) llvm::append_range(pending, code.all());
    // A table of operations may be set up once, and used all the time.
    for (const Static& data : program.statics)
        for (const Static::Pointer& pointer : data.pointers)
            if (pointer.target.kind == Operand::Function) pending.emplace_back(pointer.target.value);

    std::vector<bool> isHot(program.functions.size());
    while (!pending.empty()) {
        FunctionId next = pending.back();
        pending.pop_back();
        if (!next || isHot[next.index] || program.functions[next].isCold) continue;
        isHot[next.index] = true;
        program.functions[next].forEachInstruction([&](const Instruction& instruction) {
            if (instruction.op == Op::Call) pending.emplace_back(instruction.index);
            for (const Operand& operand : instruction.operands)
                if (operand.kind == Operand::Function) pending.emplace_back(operand.value);
        });
    }
    for (FunctionId id : program.functions.ids()) program.functions[id].isCold = !isHot[id.index];
}

namespace {

/// `copy` holds a constant that lies at `original`. If it is only indexed, the items are read from there instead, so
/// that a lookup in a table does not copy the table.
void indexOriginal(Function& function, LocalId copy, LocalId original) {
    size_t otherMentions = 0;
    SmallVector<Place*> indexed;
    function.forEachInstruction([&](Instruction& step) {
        otherMentions += step.result.local == copy ? 1 : 0;
        for (Operand& operand : step.operands) {
            if (operand.place.local != copy) continue;
            if (step.onlyReads && !operand.place.isIndirect)
                indexed.push_back(&operand.place);
            else
                ++otherMentions;
        }
    });
    // The one mention that remains is the instruction that makes the copy.
    if (otherMentions != 1) return;
    for (Place* array : indexed) *array = {original, array->type, array->offset, true};
}

} // namespace

void substituteConstants(Program& program) {
    for (Function& function : program.functions) {
        bool hasChanged = false;
        for (Block& block : function.blocks) {
            for (size_t position = 0; position < block.size(); ++position) {
                Instruction& load = block[position];
                if (load.op != Op::Evaluate) continue;
                StaticId id = program.constants[ConstantId(load.index)].value;
                const Static& value = program.statics[id];
                FunctionId initialiser = program.constants[ConstantId(load.index)].initialiser;
                function.programRead = std::max(function.programRead, program.functions[initialiser].programRead);
                hasChanged = true;
                load.op = Op::Assign;
                if (program.layouts[load.result.type].leaves.size() == 1) {
                    load.operands = {value.asWord(load.result.type)};
                    continue;
                }
                Place address = function.whole(function.locals.add({Types::Address}));
                load.operands = {Operand::read({address.local, load.result.type, 0, true})};
                if (!program.layouts[load.result.type].hasLeaves && load.result == function.whole(load.result.local))
                    indexOriginal(function, load.result.local, address.local);
                block.insert(block.begin() + static_cast<ptrdiff_t>(position),
                             {.op = Op::Assign,
                              .result = address,
                              .operands = {Operand::of(id, Types::Address)},
                              .location = load.location});
            }
        }
        if (!hasChanged) continue;
        simplify(program, function);
        joinLatchesIn(program, function);
    }
    if (program.constants.size() > 0) removeUnused(program);
}

} // namespace jade::mir

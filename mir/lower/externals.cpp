// Decides which functions need no lowering, because a CompiledCode has their machine code.

#include "mir/items.h"
#include "mir/lower/lower.h"
#include "mir/lower/specializer.h"
#include "mir/post_order.h"

namespace jade::mir {
namespace {

/// Gives `read` to the initialiser of each constant that can run code whose meta code has read that much of the
/// program. From there, it goes to the functions into which the constant's value is put.
void markConstantsThatReadProgram(CompilerDB& db, Program& program, ProgramRead read) {
    Items items(program);
    std::vector<SmallVector<Items::Index, 2>> users(items.size());
    std::vector<Items::Index> readers;
    for (Items::Index item = 0; item < items.size(); ++item) {
        items.forEachUse(item, [&](Items::Index used) { users[used].push_back(item); });
        const Function* function = items.functionAt(item);
        if (!function) continue;
        if (function->decl && db.meta.programReadBy(function->decl) == read) readers.push_back(item);
        function->forEachInstruction([&](const Instruction& load) {
            if (load.op == Op::Evaluate)
                users[program.constants[ConstantId(load.index)].initialiser.index].push_back(item);
        });
    }
    std::vector<bool> reads(items.size());
    std::vector<Items::Index> order;
    for (Items::Index reader : readers)
        appendPostOrder(
            reader, [&](Items::Index item, auto visit) { llvm::for_each(users[item], visit); }, reads, order);
    for (const Constant& constant : program.constants) {
        ProgramRead& marked = program.functions[constant.initialiser].programRead;
        if (reads[constant.initialiser.index]) marked = std::max(marked, read);
    }
}

} // namespace

StableName stableNameOf(CompilerDB& db, const Instance& instance, LambdaId lambda) {
    return NameBuilder("function").add(db.stableNames.of(instance)).add(lambda.index).finish();
}

std::optional<Summary> Specializer::findCompiled(const StableName& name) {
    auto summary = compiled_ ? compiled_->find(name) : std::nullopt;
    program_.hasExternals |= summary.has_value();
    return summary;
}

void Specializer::schedule(FunctionId function, Source source) {
    Function& target = program_.functions[function];
    if (followsAbi_) target.stableName = stableNameOf(db_, source.instance, source.lambda);
    bool isCalledDirectly = source.lambda == Body::Outermost;
    sources_[function] = std::move(source);

    auto summary = findCompiled(target.stableName);
    if (!summary || (summary->isNeededByInliner && isCalledDirectly)) return unlowered_.push_back(function);
    target.isExternal = true;
    target.summary = *summary;
    target.canFail = summary->canFail;
}

void Specializer::nameThunk(FunctionId function, StringRef kind, const Instance& key) {
    if (followsAbi_) program_.functions[function].stableName = NameBuilder(kind).add(db_.stableNames.of(key)).finish();
}

bool Specializer::addCalleesOfExternals() {
    for (DeclId callee : compiled_ ? compiled_->takeNeeded() : std::vector<DeclId>())
        program_.calledByExternals.push_back(functionFor({callee}, db_[callee].range));
    return !unlowered_.empty();
}

void Specializer::lowerExternal(FunctionId function) {
    Function& target = program_.functions[function];
    target.isExternal = false;
    target.summary = {};
    target.canFail = true;
    unlowered_.push_back(function);
    lowerAll();
}

/// The interpreter computes a constant, so it needs the MIR of all that the constant can run.
void Specializer::lowerCodeOfConstant(ConstantId constant, DenseSet<std::pair<unsigned, uint32_t>>& seen) {
    std::vector<Items::Item> pending{{Operand::Function, program_.constants[constant].initialiser.index}};
    while (!pending.empty() && !hasFailed()) {
        auto [kind, id] = pending.back();
        pending.pop_back();
        if (!seen.insert({kind, id}).second) continue;

        if (kind == Operand::Function) {
            const Function& function = program_.functions[FunctionId(id)];
            if (function.decl && !db_.decls.isLibrary(function.decl)) db_.meta.evaluated.insert(function.decl);
            if (function.isExternal) lowerExternal(FunctionId(id));
            program_.constantsReadProgram |=
                function.programRead != ProgramRead::None && db_.meta.programReadBy(function.decl) != ProgramRead::None;
        } else if (kind == Operand::ObjectType && program_.objectCode[ObjectTypeId(id)].isExternal) {
            fillObjectCode(ObjectTypeId(id));
            lowerAll();
        }
        Items items(program_);
        items.forEachUse(items.indexOf(kind, id), [&](Items::Index used) { pending.push_back(items[used]); });
    }
}

/// The pass `track-lock-writes` looks into all that the action of a lock calls. Only the library's summaries can stand
/// in for that, since nothing can change what they say.
void Specializer::lowerCalleesOfAction(FunctionId action, DenseSet<FunctionId>& seen) {
    for (std::vector<FunctionId> pending{action}; !pending.empty() && !hasFailed();) {
        FunctionId id = pending.back();
        pending.pop_back();
        Function& function = program_.functions[id];
        if (function.isExternal && function.stableName.namesProgram()) lowerExternal(id);
        function.forEachInstruction([&](const Instruction& call) {
            if (call.op != Op::Call) return;
            FunctionId callee(call.index);
            if (id == action && program_.functions[callee].stableName.namesProgram())
                function.programRead = ProgramRead::Anything;
            if (seen.insert(callee).second) pending.push_back(callee);
        });
    }
}

void Specializer::completeExternals() {
    DenseSet<std::pair<unsigned, uint32_t>> seenByConstants;
    DenseSet<FunctionId> seenByActions;
    DenseSet<FunctionId> actions;
    // Each step can lower more, and so give the other more to do.
    for (size_t constants = 0, before = SIZE_MAX; before != actions.size() + constants && !hasFailed();) {
        before = actions.size() + constants;
        while (constants < program_.constants.size()) lowerCodeOfConstant(ConstantId(constants++), seenByConstants);
        for (FunctionId id(0); id.index < program_.functions.size(); ++id.index)
            if (program_.functions[id].mayBeActionOfLock() && actions.insert(id).second)
                lowerCalleesOfAction(id, seenByActions);
    }
    if (!program_.constantsReadProgram || hasFailed()) return;
    for (ProgramRead read : {ProgramRead::Setup, ProgramRead::Anything})
        markConstantsThatReadProgram(db_, program_, read);
}

} // namespace jade::mir

#include "codegen/bytecode/live_machine.h"

#include "codegen/bytecode/value_reader.h"
#include "codegen/bytecode/values.h"
#include "mir/passes/passes.h"

namespace jade::bytecode {

using namespace mir;

namespace {

/// The most functions, and types of object, in a session. The reserved room costs memory only when it is used.
constexpr size_t Capacity = size_t{1} << 21;

[[noreturn]] void failInLibrary(const CompilerDB& db, StringRef name) {
    auto errors = db.diagnostics.sorted();
    llvm::report_fatal_error("the REPL cannot compile " + name + (errors.empty() ? "" : ": " + errors[0]->message));
}

} // namespace

/// Code that runs already cannot be lowered again for what a later input turns out to use, so it has every feature.
LiveMachine::LiveMachine(CompilerDB& db, Host host)
    : db_(db), host_(std::move(host)), program_(viewOfTypes(db), db.sources, false, Features::all()),
      specializer_(db, program_, mir::Specializer::Mode::Lazy),
      machine_(program_, {.hasRootKey = true}, this, Capacity) {}

int LiveMachine::run() {
    struct Run {
        Machine& machine;
        FunctionId entry;
        int32_t status = rt::TrapExitStatus;
    } run{machine_, specializer_.functionFor({db_.modules.entryModule()}, {})};
    catchUp();
    runtime().run(
        [](rt::Task* task, void* argument) {
            auto& [machine, entry, status] = *static_cast<Run*>(argument);
            rt::Status outcome = machine.call(*task, machine.routines[entry.index], nullptr,
                                              {reinterpret_cast<char*>(&status), sizeof status});
            task->runtime().cleanUpAfterMain(task);
            return outcome;
        },
        &run);
    runtime().console.flush();
    if (!runtime().mainTask->trap) return run.status;
    runtime().report(*runtime().mainTask->trap);
    return rt::TrapExitStatus;
}

FunctionId LiveMachine::addStep(const Input& input, StepCode code) {
    FunctionId id = program_.functions.add({.name = "step"});
    ScopedBuilder builder(program_, id);
    builder.addParameter(Types::Box);
    EvidenceList evidence;
    for (TypeId service : db_[db_[db_.signatures.typeOf(input.code)].row()].args)
        evidence.push_back({service, Operand::read(builder.addParameter(service))});
    code(builder, evidence);
    builder.leaveFunction(Operand::bits(Types::Unit, 0));
    return id;
}

FunctionId LiveMachine::stepFor(const Input& input) {
    if (input.hasProvides) specializer_.forgetSpecialisations();
    size_t seen = program_.functions.size();
    size_t firstConstant = program_.constants.size();
    askForDeclarations(input);
    FunctionId step = addStep(input, [&](ScopedBuilder& builder, ArrayRef<Evidence> evidence) {
        specializer_.call(builder, {input.code}, {}, evidence, {});
    });
    // Taking the newest first finds an endless specialisation after the fewest steps.
    for (std::vector<FunctionId> pending; seen < program_.functions.size() || !pending.empty();) {
        while (seen < program_.functions.size()) pending.emplace_back(seen++);
        if (!lower(pending.back())) return {};
        pending.pop_back();
    }
    for (ConstantId constant : llvm::drop_begin(program_.constants.ids(), firstConstant))
        if (!compute(constant)) return {};
    db_.meta.runDeferred();
    return db_.diagnostics.errorCount() == 0 ? step : FunctionId();
}

/// A function is lowered at once, so that it keeps the provides that it was written for.
void LiveMachine::askForDeclarations(const Input& input) {
    for (DeclId id : llvm::drop_begin(db_.decls.ids(), input.module.index)) {
        const Decl& decl = db_[id];
        if (!decl.module || db_.decls.isLibrary(id) || !decl.generics.empty()) continue;
        if (decl.kind == DeclKind::Constant) specializer_.constantFor({id}, decl.range);
        if (decl.kind != DeclKind::Function || decl.module != input.module) continue;
        auto isMeta = [&](TypeId entry) { return db_.meta.isMetaEntry(entry); };
        if (llvm::none_of(db_[db_[db_.signatures.typeOf(id)].row()].args, isMeta))
            specializer_.functionFor({id}, decl.range);
    }
}

FunctionId LiveMachine::stepThatDrops(ArrayRef<KeptId> variables, const Input& anyInput) {
    return addStep(anyInput, [&](ScopedBuilder& builder, ArrayRef<Evidence> /*evidence*/) {
        for (KeptId id : llvm::reverse(variables)) {
            auto home = program_.homes.find(id.index);
            if (home == program_.homes.end()) continue;
            const KeptVariable& variable = db_.inputs->variables[id];
            Operand address = Operand::bits(Types::Address, reinterpret_cast<uint64_t>(home->second.data()));
            ScopedBuilder::Mark before = builder.mark();
            builder.copy(builder.pointee(address, variable.isVar ? Types::Box : variable.type), Operand::Take);
            builder.end(before, ScopedBuilder::Life::Scope);
        }
    });
}

bool LiveMachine::lower(FunctionId function) {
    if (!lowered_.insert(function).second) return true;
    if (!specializer_.lower(function)) return false;
    runPassesAlone(program_, program_.functions[function]);
    return catchUp();
}

bool LiveMachine::catchUp() {
    specializer_.completeObjects();
    return machine_.grow();
}

bool LiveMachine::compute(ConstantId id) {
    Constant constant = program_.constants[id];
    if (constant.value) return true;
    Meta::Because cause(db_.meta, constant.range, "needed to compute this");
    ValueId value = db_.meta.call(constant.instance, {});
    if (value) program_.constants[id].value = specializer_.staticFor(value);
    return value && catchUp();
}

const char* LiveMachine::bytesOf(StaticId data) {
    catchUp();
    return machine_.bytesOf(data);
}

const char* LiveMachine::bytesOf(KeptId id) {
    auto home = program_.homes.find(id.index);
    if (home == program_.homes.end()) return nullptr;
    const auto* bytes = reinterpret_cast<const char*>(home->second.data());
    if (!db_.inputs->variables[id].isVar) return bytes;
    const auto* cell = std::bit_cast<const rt::Object*>(wordAt(bytes));
    if (!cell) return nullptr;
    return reinterpret_cast<const char*>(cell) + program_.layouts[ObjectTypeId(cell->type())].fields.offsets[0];
}

std::expected<ValueId, std::string> LiveMachine::constantOf(KeptId variable) {
    ValueReader reader(machine_, specializer_);
    ValueId value = reader.read(db_.inputs->variables[variable].type, bytesOf(variable));
    if (!reader.obstacle.empty()) return std::unexpected(reader.obstacle);
    // It stays with the compiler, and meta code has to find room beside it.
    if (db_.values.bytesInUse() > db_.library.metaLimit("maxMemory") / 2) return std::unexpected("too much data");
    return value;
}

/// Only the move of a counted value leaves zeros.
bool LiveMachine::mayBeEmpty(KeptId variable) {
    const Layout& layout = program_.layouts[db_.inputs->variables[variable].type];
    const char* bytes = bytesOf(variable);
    return !bytes || !layout.isCounted || StringRef(bytes, layout.size).ltrim('\0').empty();
}

const char* LiveMachine::valueOf(rt::Task& /*task*/, ConstantId constant) {
    if (!compute(constant)) failInLibrary(db_, program_.constants[constant].name);
    return bytesOf(program_.constants[constant].value);
}

bool LiveMachine::prepare(rt::Task& /*task*/, FunctionId function) {
    if (!lower(function)) failInLibrary(db_, program_.functions[function].name);
    return true;
}

void LiveMachine::answerQuestion(rt::Task& task, TypeId questionType, const char* question, TypeId answerType,
                                 char* out) {
    auto [value, step] = host_(task, ValueReader(machine_, specializer_).read(questionType, question));
    if (value) std::copy_n(bytesOf(specializer_.staticFor(value)), program_.layouts[answerType].size, out);
    if (!step || !catchUp()) return;
    // The answer begins as zeros, which stand for `None` and for no captures.
    uint64_t code = machine_.addressOf(Operand::of(step));
    std::memcpy(out, &code, sizeof code);
}

} // namespace jade::bytecode

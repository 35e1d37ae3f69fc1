#include "codegen/bytecode/machine.h"

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/SaveAndRestore.h>

namespace jade::bytecode {
namespace {

/// A call from the runtime also takes the machine's stack. Charging the interpreter's for it bounds both.
constexpr int32_t ReentryCost = 512;

} // namespace

Machine::Machine(mir::Program& program, rt::Settings settings, Observer* observer, size_t capacity)
    : program(program), observer(observer), info(describeProgram(capacity)), runtime(info, interpreted(settings)),
      handlers_(handlersFor(*this, routines.data())) {}

rt::ProgramInfo Machine::describeProgram(size_t capacity) {
    routines.reserve(std::max(capacity, program.functions.size()));
    typeInfos.reserve(std::max(capacity, program.objectCode.size()));
    grow();
    return {program.entry ? reinterpret_cast<rt::Code>(&routines[program.entry.index]) : nullptr, typeInfos.data(),

            static_cast<uint32_t>(typeInfos.size()), program.isRelease ? 1U : 0U};
}

bool Machine::grow() {
    if (program.functions.size() > routines.capacity() || program.objectCode.size() > typeInfos.capacity())
        return false;
    while (routines.size() < program.functions.size())
        routines.push_back(
            {.entry = &stubs.emplace_back(Instruction{Opcode::Emit, 0, 0, static_cast<int32_t>(routines.size())})});
    auto codeOf = [&](mir::FunctionId id) { return id ? reinterpret_cast<rt::Code>(&routines[id.index]) : nullptr; };
    while (typeInfos.size() < program.objectCode.size()) {
        mir::ObjectTypeId id(typeInfos.size());
        // This asks which protocols the type provides, and that can run meta code, which grows the machine too.
        uint32_t traits = program.traitsOf(id);
        if (typeInfos.size() != id.index || routines.size() != program.functions.size()) return grow();

        const mir::ObjectType& object = program.layouts[id];
        const mir::ObjectCode& code = program.objectCode[id];
        typeInfos.push_back({object.size, traits, object.name.c_str(), codeOf(code.retainParts), codeOf(code.dropParts),
                             codeOf(code.close), codeOf(code.shareParts), codeOf(code.relocateParts),
                             code.links.empty() ? nullptr : code.links.data(), object.candidateSlot});
    }
    return true;
}

rt::Settings Machine::interpreted(rt::Settings settings) {
    settings.interpreter = this;
    settings.interpret = [](rt::Task* task, rt::Code code, void* argument) {
        return static_cast<Machine*>(task->runtime().settings.interpreter)
            ->call(*task, *reinterpret_cast<const Routine*>(code), argument);
    };
    settings.askCompiler = [](rt::Task* task, uint64_t questionType, const char* question, uint64_t answerType,
                              char* answer) {
        auto& machine = *static_cast<Machine*>(task->runtime().settings.interpreter);
        auto typeOf = [&](uint64_t number) { return machine.program.types.withNumber(int64_t(number)); };
        machine.observer->answerQuestion(*task, typeOf(questionType), question, typeOf(answerType), answer);
    };
    return settings;
}

int Machine::runMain() {
    for (mir::FunctionId id : program.functions.ids())
        if (program.features.hasTasks && !program.functions[id].isRemoved()) emit(id);
    return runtime.runProgram();
}

rt::Status Machine::call(rt::Task& task, const Routine& routine, void* argument, std::span<char> result) {
    // The frame of a caller that does not exist. It holds the result and, for backtraces, the frame that waits.
    llvm::SaveAndRestore outerFrames(task.frames);
    Frame waiting{};
    if (task.frames != task.stack->framesTop()) std::memcpy(&waiting, task.frames, sizeof waiting);
    auto resultSlot = static_cast<Slot>(-sizeof(Frame) - sizeof(uint64_t) - llvm::alignTo(result.size(), WordSize));
    std::array<Instruction, 3> caller{
        {{Opcode::Halt, 0, resultSlot, 0, ReentryCost - resultSlot, 2}, {Opcode::Halt}, {Opcode::HaltFailed}}};
    char* base = task.frames;
    std::memcpy(base - sizeof(Frame), &waiting, sizeof(Frame));

    char* frame = base - caller[0].c;
    const Instruction* from = caller.data();
    std::memcpy(frame + CallerSlot, static_cast<const void*>(&from), WordSize);
    std::memcpy(frame + StatusSlot - WordSize, static_cast<const void*>(&argument), WordSize);
    rt::Status status =
        handlers_.byOpcode[static_cast<size_t>(routine.entry->opcode)](routine.entry, frame, &task, &handlers_);
    std::copy_n(base + resultSlot, result.size(), result.data());
    return status;
}

const Instruction* Machine::enter(rt::Task& task, char* frame, mir::FunctionId id) {
    static constexpr Instruction Refusal{Opcode::HaltFailed};
    if (!observer) return emit(id);
    // Preparing it may run other meta code, whose frames must begin below the arguments.
    const Instruction* caller = nullptr;
    std::memcpy(static_cast<void*>(&caller), frame + CallerSlot, WordSize);
    int32_t argumentSize =
        caller->opcode == Opcode::Halt ? WordSize - StatusSlot : routines[functionAt(caller).index].argumentSize;
    llvm::SaveAndRestore outerFrames(task.frames, frame - argumentSize - sizeof(Frame));
    std::memset(task.frames, 0, sizeof(Frame));
    if (!observer->prepare(task, id)) return &Refusal;
    return routines[id.index].code.empty() ? emit(id) : routines[id.index].entry;
}

const Instruction* Machine::emit(mir::FunctionId id) {
    const mir::Function& function = program.functions[id];
    Routine& routine = routines[id.index] =
        bytecode::emit(program, function, [&](const mir::Operand& operand) { return addressOf(operand); });
    if (auto fault = verifies ? verify(program, routine) : std::nullopt)
        llvm::report_fatal_error(llvm::Twine(*fault) + " in\n" + disassemble(program, function, routine));
    functionsByCode_[routine.code.data()] = id;

    return routine.entry = routine.code.data();
}

uint64_t Machine::addressOf(const mir::Operand& operand) {
    if (operand.kind == mir::Operand::Adapter) return program.foreignFunctions[operand.value].loadedAdapter;
    SmallVector<uint64_t> unfilled;
    auto reserve = [&](const mir::Operand& target) {
        if (target.kind == mir::Operand::Function) return reinterpret_cast<uint64_t>(&routines[target.value]);
        auto [known, isNew] = statics_.try_emplace(target.value);
        if (isNew) {
            known->second = static_cast<char*>(
                staticMemory_.Allocate(program.statics[mir::StaticId(target.value)].bytes.size() + 1, WordSize));
            staticsByAddress_[reinterpret_cast<uint64_t>(known->second)] = mir::StaticId(target.value);
            unfilled.push_back(target.value);
        }
        return reinterpret_cast<uint64_t>(known->second);
    };
    uint64_t address = reserve(operand);
    while (!unfilled.empty()) {
        const mir::Static& data = program.statics[mir::StaticId(unfilled.back())];
        char* memory = statics_[unfilled.pop_back_val()];
        llvm::copy(data.bytes, memory);
        for (const mir::Static::Pointer& pointer : data.pointers) {
            uint64_t target = reserve(pointer.target);
            std::memcpy(memory + pointer.offset, &target, WordSize);
        }
    }
    return address;
}

std::optional<mir::Operand> Machine::operandAt(uint64_t address) const {
    uint64_t routine = (address - reinterpret_cast<uint64_t>(routines.data())) / sizeof(Routine);
    if (routine < routines.size()) return mir::Operand::of(mir::FunctionId(routine));
    mir::StaticId data = staticsByAddress_.lookup(address);
    return data ? std::optional(mir::Operand::of(data, Types::Address)) : std::nullopt;
}

mir::FunctionId Machine::functionAt(const Instruction* pc) const {
    return std::prev(functionsByCode_.upper_bound(pc))->second;
}

const rt::Site* Machine::siteOf(const Instruction* pc) const {
    return pc->site == 0 ? nullptr : reinterpret_cast<const rt::Site*>(&routines[functionAt(pc).index].sites[pc->site]);
}

std::optional<Frame> Machine::callerOf(Frame frame) const {
    std::memcpy(static_cast<void*>(&frame.pc), frame.address + CallerSlot, WordSize);
    frame.address += frame.pc->c;
    if (frame.pc->opcode == Opcode::Halt) std::memcpy(&frame, frame.address - sizeof(Frame), sizeof(Frame));
    return frame.pc ? std::optional(frame) : std::nullopt;
}

} // namespace jade::bytecode

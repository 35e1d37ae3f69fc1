#pragma once

#include "codegen/bytecode/bytecode.h"
#include "runtime-rt/scheduler/runtime.h"

namespace jade::bytecode {

/// Where a function stands.
struct Frame {
    const Instruction* pc;
    char* address;
};

/// Watches a run. Budgets and breakpoints are both built on this, and a run without one pays nothing for them.
class Observer {
public:
    virtual ~Observer() = default;
    /// If not, `step` is never called, and the code runs at full speed.
    virtual bool watchesSteps() const { return true; }
    /// Called before an instruction. Gives the number of steps until the next call; 0 ends the run.
    virtual uint64_t step(rt::Task& task, Frame frame) = 0;
    /// Called before an instruction that takes as long as so many further steps.
    virtual void charge(uint64_t /*steps*/) {}
    /// Called when a trap has been raised, and nothing is unwound yet.
    virtual void trapped(rt::Task& /*task*/, Frame /*frame*/) {}
    /// The bytes of a constant that is not frozen yet; null ends the run.
    virtual const char* valueOf(rt::Task& /*task*/, mir::ConstantId /*constant*/) { return nullptr; }
    /// Called before a function is emitted. False ends the run.
    virtual bool prepare(rt::Task& /*task*/, mir::FunctionId /*function*/) { return true; }
    /// Answers a question of meta code.
    virtual void answerQuestion(rt::Task& /*task*/, TypeId /*questionType*/, const char* /*question*/,
                                TypeId /*answerType*/, char* /*out*/) {}
};

class Machine;

/// The code for each opcode, and what that needs at hand. In interpreter.cpp.
struct Handlers;
using Handler = rt::Status (*)(const Instruction* pc, char* frame, rt::Task* task, const Handlers* handlers);
struct Handlers {
    std::array<Handler, static_cast<size_t>(Opcode::HaltFailed) + 1> byOpcode;
    const Routine* routines;
    Machine* machine;
};
Handlers handlersFor(Machine& machine, const Routine* routines);

/// The interpreter. It emits each function when that is first called, or all at once if tasks may race for them.
class Machine {
public:
    /// With an observer, the settings must have only one worker.
    /// A program that is still growing says how many functions, and types of object, it may come to have.
    Machine(mir::Program& program, rt::Settings settings, Observer* observer = nullptr, size_t capacity = 0);

    mir::Program& program;
    Observer* const observer;
    uint64_t stepsLeft = 1;
    /// These two never move, since running code points into them.
    std::vector<Routine> routines;
    std::vector<rt::TypeInfo> typeInfos;
    /// For each routine, the instruction that emits it.
    std::deque<Instruction> stubs;
    rt::ProgramInfo info;
    rt::Runtime runtime;
    /// Whether emitted code is verified. A fault in it ends the compiler.
    bool verifies = false;

    /// Runs the program, reports how it ended, and gives its exit status.
    int runMain();
    /// Calls a function with at most one parameter.
    rt::Status call(rt::Task& task, const Routine& routine, void* argument, std::span<char> result = {});
    const Instruction* emit(mir::FunctionId id);
    /// For the first call of a function, whose arguments are in `frame`.
    const Instruction* enter(rt::Task& task, char* frame, mir::FunctionId id);
    /// Takes note of the functions and types of object that the program has gained. False if they are too many.
    bool grow();

    /// The address that the running program knows a static or a function by, and back.
    uint64_t addressOf(const mir::Operand& operand);
    std::optional<mir::Operand> operandAt(uint64_t address) const;
    char* bytesOf(mir::StaticId data) {
        return std::bit_cast<char*>(addressOf(mir::Operand::of(data, Types::Address)));
    }

    /// The function that an instruction belongs to.
    mir::FunctionId functionAt(const Instruction* pc) const;
    /// Null if it has none.
    const rt::Site* siteOf(const Instruction* pc) const;
    /// Absent for the outermost.
    std::optional<Frame> callerOf(Frame frame) const;

private:
    rt::ProgramInfo describeProgram(size_t capacity);
    rt::Settings interpreted(rt::Settings settings);

    Handlers handlers_;

    std::map<const Instruction*, mir::FunctionId> functionsByCode_;
    llvm::BumpPtrAllocator staticMemory_;
    DenseMap<uint64_t, char*> statics_;
    DenseMap<uint64_t, mir::StaticId> staticsByAddress_;
};

} // namespace jade::bytecode

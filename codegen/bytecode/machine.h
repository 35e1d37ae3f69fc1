#pragma once

#include "codegen/bytecode/bytecode.h"
#include "runtime-rt/scheduler/task.h"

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
    /// Called before an instruction. Gives the number of steps until the next call; 0 ends the run.
    virtual uint64_t step(Frame frame) = 0;
    /// Called when a trap has been raised, and nothing is unwound yet.
    virtual void trapped(Frame /*frame*/) {}
    /// The bytes of a constant that is not frozen yet; null ends the run.
    virtual const char* valueOf(mir::ConstantId /*constant*/) { return nullptr; }
};

/// What a Machine's task refers to, and so must exist before it.
struct MachineParts {
    MachineParts(mir::Program& program, std::span<char* const> arguments);

    std::vector<Routine> routines;
    std::vector<rt::TypeInfo> typeInfos;
    rt::ProgramInfo info;
    rt::Runtime ownRuntime;
    rt::Stack stack;
};

/// The interpreter. It is the task that the runtime sees, and emits each function when that is first called.
class Machine : public MachineParts, public rt::Task {
public:
    Machine(mir::Program& program, std::span<char* const> arguments, Observer* observer = nullptr);

    mir::Program& program;
    Observer* observer;
    uint64_t stepsLeft = 1;
    /// The innermost frame that is waiting for the runtime, and the address below it.
    Frame waiting{};
    char* top;
    /// The trap that an instruction is about to raise.
    struct {
        rt::Trap kind;
        uint64_t first;
        uint64_t second;
    } raised{};
    /// Whether emitted code is verified. A fault in it ends the compiler.
    bool verifies = false;

    /// Runs the program, reports how it ended, and gives its exit status.
    int runMain();
    /// Calls a function with at most one parameter.
    rt::Status call(const Routine& routine, void* argument, std::span<char> result = {});
    const Instruction* emit(mir::FunctionId function);

    /// The address that the running program knows a static or a function by, and back.
    uint64_t addressOf(const mir::Operand& operand);
    std::optional<mir::Operand> operandAt(uint64_t address) const;

    /// The function that an instruction belongs to.
    mir::FunctionId functionAt(const Instruction* pc) const;
    /// Absent for the outermost.
    std::optional<Frame> callerOf(Frame frame) const;

private:
    mir::Sites sites_;
    std::vector<Instruction> stubs_;
    std::map<const Instruction*, mir::FunctionId> functionsByCode_;
    llvm::BumpPtrAllocator staticMemory_;
    DenseMap<uint64_t, char*> statics_;
    DenseMap<uint64_t, mir::StaticId> staticsByAddress_;
};

/// Runs from an instruction until a Halt.
rt::Status interpret(Machine& machine, Frame start);

} // namespace jade::bytecode

#pragma once

#include "codegen/bytecode/machine.h"
#include "frontend/session/inputs.h"
#include "mir/lower/specializer.h"

namespace jade::bytecode {

/// Runs a program that gains inputs while it runs. It has one worker, so the compiler never works beside a task.
///
/// The library code that it starts with is lowered when it is first called. All that an input needs is lowered
/// before any of it runs, so that no error comes to light halfway.
class LiveMachine : Observer, public KeptValues {
public:
    /// The answer to a question of the program. It is a value, or else a step, which may be absent.
    struct Answer {
        ValueId value;
        mir::FunctionId step;
    };
    using Host = std::function<Answer(rt::Task& task, ValueId question)>;

    LiveMachine(CompilerDB& db, Host host);

    mir::Program& program() { return program_; }
    rt::Runtime& runtime() { return machine_.runtime; }

    /// Runs the entry module to its end, and gives its exit status.
    int run();

    // A *step* is the code of a closure that captures nothing, and has the type of an input's function.

    /// The step that runs an input. Absent after an error.
    mir::FunctionId stepFor(const Input& input);
    /// A step that drops the variables, last first.
    mir::FunctionId stepThatDrops(ArrayRef<KeptId> variables, const Input& anyInput);

    std::expected<ValueId, std::string> constantOf(KeptId variable) override;
    bool mayBeEmpty(KeptId variable) override;

private:
    using StepCode = llvm::function_ref<void(mir::ScopedBuilder&, ArrayRef<mir::Evidence>)>;

    mir::FunctionId addStep(const Input& input, StepCode code);
    void askForDeclarations(const Input& input);
    bool lower(mir::FunctionId function);
    bool catchUp();
    bool compute(mir::ConstantId id);
    const char* bytesOf(mir::StaticId data);
    /// The memory of a kept variable. Null if no code has set the variable.
    const char* bytesOf(KeptId id);

    bool watchesSteps() const override { return false; }
    uint64_t step(rt::Task& /*task*/, Frame /*frame*/) override { return UINT64_MAX; }
    const char* valueOf(rt::Task& task, mir::ConstantId constant) override;
    bool prepare(rt::Task& task, mir::FunctionId function) override;
    void answerQuestion(rt::Task& task, TypeId questionType, const char* question, TypeId answerType,
                        char* out) override;

    CompilerDB& db_;
    Host host_;
    mir::Program program_;
    mir::Specializer specializer_;
    Machine machine_;
    DenseSet<mir::FunctionId> lowered_;
};

} // namespace jade::bytecode

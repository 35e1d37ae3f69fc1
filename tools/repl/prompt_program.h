// The JDL program behind the prompt, and its hand-over with the thread that reads lines and Ctrl-C.
#pragma once

#include "tools/console/console.h"
#include "tools/repl/compiler.h"
#include "tools/repl/interrupts.h"

#include <llvm/Support/thread.h>

namespace jade::driver::repl {

/// The program `jdl::internal::repl::session`, which runs on a thread of its own so that its tasks go on while the user
/// types.
///
/// The reader's thread leaves a request, and wakes the program through its `CompilerInstance`. The program then asks
/// for one step after the other, and runs each as a task. So the compiler only ever works for the program's thread.
class PromptProgram {
public:
    enum class Purpose : uint8_t { Run, ShowType };

    PromptProgram(Compiler::Setup setup, const Interrupts& interrupts);

    void start();
    /// Waits until the input has been dealt with, or Ctrl-C has cancelled it. False if it has failed.
    bool submit(Purpose purpose, std::string text);
    /// Drops the variables, ends the context, and gives the exit status.
    int end();

    rt::Console& console() { return compiler_.machine.runtime().console; }
    /// The names that an input can use.
    std::vector<std::string> names();

private:
    using Answer = bytecode::LiveMachine::Answer;
    struct Request {
        Purpose purpose;
        SourceFile text;
    };

    void awaitProgram();
    void interrupt();

    // On the program's thread.
    Answer answer(rt::Task& task, ValueId question);
    int64_t openHandle(rt::Task& task);
    mir::FunctionId nextStep();
    mir::FunctionId firstStepOf(const Request& request);
    void beginStep(rt::Task& task);
    void endStep();

    const Interrupts& interrupts_;
    Compiler compiler_;
    Pipe toProgram_ = Pipe::open();
    Pipe toReader_ = Pipe::open();
    llvm::thread thread_;
    size_t inputCount_ = 0;

    /// The input whose step is running, and the latest input that has had a step.
    const Input* running_ = nullptr;
    const Input* latest_ = nullptr;
    /// The kept values that the next step has to drop.
    std::vector<KeptId> leftOver_;

    /// Guards all below, and the runtime's `foreground` against the reader's thread.
    std::mutex lock_;
    std::optional<Request> request_;
    bool isEnding_ = false;
    bool isInterrupted_ = false;
    bool hasFailed_ = false;
    std::vector<std::string> names_;
    int status_ = Success;
};

} // namespace jade::driver::repl

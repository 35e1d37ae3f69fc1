#include "tools/repl/prompt_program.h"

#include "runtime-rt/jme/cycles.h"
#include <csignal>
#include <fcntl.h>
#include <unistd.h>

namespace jade::driver::repl {
namespace {

/// Removes the REPL's own frames from a backtrace. If only one frame of the input is left, the trap's place shows it.
void trimBacktrace(rt::TrapRecord& trap) {
    while (trap.furtherFrames == 0 && !trap.frames.empty() && trap.frames.end()[-1].site->isLibrary) trap.frames.pop();
    auto isOwn = [](rt::TrapRecord::Frame frame) { return !frame.site->isLibrary; };
    if (std::ranges::count_if(trap.frames, isOwn) <= 1 && trap.furtherFrames == 0) trap.frames.resize(0);
}

} // namespace

PromptProgram::PromptProgram(Compiler::Setup setup, const Interrupts& interrupts)
    : interrupts_(interrupts),
      compiler_(std::move(setup), [this](rt::Task& task, ValueId question) { return answer(task, question); }) {}

void PromptProgram::start() {
    names_ = compiler_.names();
    // A reader that has gone away shows as an error of the write.
    std::signal(SIGPIPE, SIG_IGN);
    fcntl(toProgram_.readingEnd.number(), F_SETFL, O_NONBLOCK);
    thread_ = llvm::thread([this] {
        int status = compiler_.machine.run();
        std::scoped_lock guard(lock_);
        if (!isEnding_) _exit(status);
        status_ = status;
        toReader_.send();
    });
}

bool PromptProgram::submit(Purpose purpose, std::string text) {
    std::string name = fmt::format("<input {}>", ++inputCount_);
    {
        std::scoped_lock guard(lock_);
        request_ = {purpose, {name, name, std::move(text)}};
        isInterrupted_ = hasFailed_ = false;
    }
    toProgram_.send();
    awaitProgram();
    compiler_.trial.allow();
    std::scoped_lock guard(lock_);
    return !hasFailed_;
}

int PromptProgram::end() {
    {
        std::scoped_lock guard(lock_);
        isEnding_ = true;
        isInterrupted_ = false;
    }
    toProgram_.writingEnd = Descriptor();
    // A `Drop` method that never ends must not keep the user from quitting.
    if (interrupts_.await(toReader_.readingEnd.number()) == Interrupts::Event::Interrupted) {
        console().flush();
        _exit(128 + SIGINT);
    }
    thread_.join();
    return status_;
}

std::vector<std::string> PromptProgram::names() {
    std::scoped_lock guard(lock_);
    return names_;
}

void PromptProgram::awaitProgram() {
    for (int count = 1; interrupts_.await(toReader_.readingEnd.number()) == Interrupts::Event::Interrupted; ++count) {
        interrupt();
        if (count == 3)
            console().writeError("\ncleanup code, and code that holds a lock, cannot be cancelled; Ctrl-\\ quits\n");
    }
    toReader_.receive();
}

void PromptProgram::interrupt() {
    compiler_.trial.abort();
    std::scoped_lock guard(lock_);
    isInterrupted_ = true;
    rt::Runtime& runtime = compiler_.machine.runtime();
    if (runtime.foreground) runtime.foreground->cancel(*runtime.workers()[0]);
}

/// Answers a question of the JDL program, which asks in stdlib/jade/repl/compiler.jdl.
PromptProgram::Answer PromptProgram::answer(rt::Task& task, ValueId question) {
    Values& values = compiler_.db.values;
    ArrayRef<ValueId> parts = values[question].parts;
    StringRef topic = values[parts[0]].bytes;
    if (topic == "open") return {values.integer(openHandle(task))};
    if (topic == "isOpen") return {values.truth(bool(rt::Use(&task, static_cast<int64_t>(values[parts[2]].bits))))};
    if (topic == "typeOf") {
        TrialResult verdict = compiler_.typeOf({"<code>", "<code>", values[parts[1]].bytes.str()});
        return {values.tuple({values.truth(verdict.isSound), values.text(verdict.text)})};
    }
    if (topic == "next") return {.step = nextStep()};
    topic == "begin" ? beginStep(task) : endStep();
    return {};
}

int64_t PromptProgram::openHandle(rt::Task& task) {
    int descriptor = fcntl(toProgram_.readingEnd.number(), F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0) return -errno;
    return task.runtime().resources.add(&task, rt::create<rt::Resource>(descriptor, rt::Resource::Kind::Pipe));
}

mir::FunctionId PromptProgram::nextStep() {
    std::unique_lock guard(lock_);
    std::optional<Request> request = std::exchange(request_, std::nullopt);
    bool isEnding = isEnding_;
    guard.unlock();
    if (mir::FunctionId step = request ? firstStepOf(*request) : mir::FunctionId()) return step;
    if (isEnding && latest_) {
        leftOver_.assign(compiler_.inputs.variables.ids().begin(), compiler_.inputs.variables.ids().end());
        return compiler_.machine.stepThatDrops(std::exchange(leftOver_, {}), *std::exchange(latest_, nullptr));
    }
    if (!leftOver_.empty()) return compiler_.machine.stepThatDrops(std::exchange(leftOver_, {}), *latest_);
    if (isEnding) return {};

    console().flush();
    guard.lock();
    if (isInterrupted_ && hasFailed_) console().writeError(isatty(STDIN_FILENO) != 0 ? "\ncancelled\n" : "cancelled\n");
    names_ = compiler_.names();
    toReader_.send();
    return {};
}

mir::FunctionId PromptProgram::firstStepOf(const Request& request) {
    Compiler::Compiled compiled;
    bool isSound = false;
    if (request.purpose == Purpose::ShowType) {
        TrialResult verdict = compiler_.typeOf(request.text);
        verdict.isSound ? console().write(verdict.text + "\n") : console().writeError(verdict.text);
        isSound = verdict.isSound;
    } else {
        compiled = compiler_.compile(request.text);
        console().writeError(compiled.diagnostics);
        isSound = bool(compiled.step);
    }
    running_ = compiled.input;
    if (running_) latest_ = running_;
    std::scoped_lock guard(lock_);
    hasFailed_ = !isSound;
    return compiled.step;
}

void PromptProgram::beginStep(rt::Task& task) {
    std::scoped_lock guard(lock_);
    task.runtime().foreground = &task;
    rt::CycleCollector::adopt(task, task.cycles, std::exchange(task.runtime().cyclesAtPrompt, nullptr));
    if (isInterrupted_ && running_) task.cancel(task.worker());
}

void PromptProgram::endStep() {
    rt::Runtime& runtime = compiler_.machine.runtime();
    std::scoped_lock guard(lock_);
    rt::TrapRecord* trap = std::exchange(runtime.foreground, nullptr)->trap;
    if (trap && !trap->isCancellation) {
        trimBacktrace(*trap);
        runtime.report(*trap);
    }
    const Input* input = std::exchange(running_, nullptr);
    if (!input) return;
    hasFailed_ = trap != nullptr;
    compiler_.inputs.finish(*input, !hasFailed_);
    if (hasFailed_) leftOver_.assign(input->declared.begin(), input->declared.end());
}

} // namespace jade::driver::repl

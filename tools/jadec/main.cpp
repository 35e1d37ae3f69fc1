// The process around a command: its stack, its signals, and what it says when the compiler itself fails.

#include "frontend/base/limits.h"
#include "runtime-rt/io/inheritance.h"
#include "tools/jadec/commands.h"
#include "tools/repl/repl.h"
#include "tools/system/deep_thread.h"
#include "tools/watch/watch.h"

#include <csignal>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/Signals.h>
#include <llvm/Support/raw_ostream.h>
#include <unistd.h>

namespace jade::driver {
namespace {

constexpr std::array FaultSignals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};

[[noreturn]] void exitWithoutTemporaryFiles(int status) {
    llvm::sys::RunInterruptHandlers();
    _exit(status);
}

void exitOnFaults() {
    llvm::install_fatal_error_handler(
        [](void* /*data*/, const char* reason, bool /*isCrash*/) { exitWithoutTemporaryFiles(reportFault(reason)); });
    std::set_new_handler([] { exitWithoutTemporaryFiles(complain({}, ProgramError, "out of memory")); });
    llvm::install_bad_alloc_error_handler(
        [](void* /*data*/, const char* /*reason*/, bool /*isCrash*/) { std::get_new_handler()(); });
    struct sigaction action{};
    action.sa_flags = SA_ONSTACK | SA_RESETHAND;
    action.sa_handler = [](int signal) {
        llvm::sys::PrintStackTrace(llvm::errs(), 12);
        _exit(reportFault(strsignal(signal)));
    };
    for (int signal : FaultSignals) sigaction(signal, &action, nullptr);
}

/// A write past `ulimit -f` should fail like one to a full disk. So SIGXFSZ is blocked: LLVM would install its own
/// handler over SIG_IGN. Setting SIG_IGN for a moment discards a pending signal before it is unblocked.
void holdBackFileSizeSignal(bool isHeld) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGXFSZ);
    auto before = std::signal(SIGXFSZ, SIG_IGN);
    pthread_sigmask(isHeld ? SIG_BLOCK : SIG_UNBLOCK, &signals, nullptr);
    std::signal(SIGXFSZ, before);
}

int flushOutput(int status) {
    llvm::outs().flush();
    if (!llvm::outs().has_error()) return status;
    return complain({}, ProgramError, "cannot write to standard output: " + llvm::outs().error().message());
}

int runOnLargeStack(const Options& options, const Hooks& hooks) {
    Hooks ownHooks = hooks;
    ownHooks.beforeRunning = [&] {
        // From here on, signals mean what they would to an executable.
        llvm::sys::unregisterHandlers();
        for (int signal : FaultSignals) std::signal(signal, SIG_DFL);
        holdBackFileSizeSignal(false);
        hooks.beforeRunning();
    };
    int status = CompilerFault;
    auto work = [&] {
        hooks.beforeBuilding();
        holdBackFileSizeSignal(true);
        exitOnFaults();
        std::vector<char> handlerStack(size_t{1} << 17);
        stack_t forHandlers{handlerStack.data(), 0, handlerStack.size()};
        stack_t before{};
        sigaltstack(&forHandlers, &before);
        status = flushOutput(execute(options, ownHooks));
        sigaltstack(&before, nullptr);
    };
    if (!DeepThread(limits::StackBytes, work).hasStarted())
        return complain({}, ProgramError, "out of memory or threads");
    return status;
}

int runCommand(const Options& options) {
    if (!options.watches) return runOnLargeStack(options, {});
    return watch({options, options.path, options.command == Command::Test},
                 [&](const Hooks& hooks) { return runOnLargeStack(options, hooks); });
}

} // namespace
} // namespace jade::driver

int main(int count, char** words) {
    using namespace jade::driver;
    jade::rt::repairInheritedState();
    auto options = parseOptions(llvm::ArrayRef(words, count).drop_front());
    if (options && options->command == Command::Repl) repl::blockInterrupts();
    int status = options ? runCommand(*options) : complain({}, WrongCall, options.error());
    llvm::outs().flush();
    // Taking LLVM's tables apart would only cost time.
    _exit(status);
}

#include "tools/jadec/commands.h"
#include "tools/jadec/compilation.h"
#include "tools/jadec/repl/repl.h"
#include "tools/jadec/watch.h"

#include <csignal>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/Signals.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Support/thread.h>
#include <unistd.h>

// Read by jemalloc. A build touches much fresh memory, and with huge pages the kernel has far less to do for that.
extern "C" const char* const malloc_conf = "thp:always"; // NOLINT(readability-identifier-naming)

namespace jade::driver {
namespace {

/// The phases recurse as deeply as the source nests, and the limits on nesting are made for this much.
constexpr unsigned StackBytes = 512U << 20;
constexpr std::array FaultSignals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};

void exitOnFaults() {
    llvm::install_fatal_error_handler(
        [](void* /*data*/, const char* reason, bool /*isCrash*/) { _exit(reportFault(reason)); });
    std::set_new_handler([] { _exit(complain({}, ProgramError, "out of memory")); });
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

int runOnLargeStack(const Options& options, const Hooks& hooks) {
    auto beforeRunning = [&] {
        // From here on, signals mean what they would to an executable.
        llvm::sys::unregisterHandlers();
        for (int signal : FaultSignals) std::signal(signal, SIG_DFL);
        hooks.beforeRunning();
    };
    int status = CompilerFault;
    llvm::thread(std::optional(StackBytes), [&] {
        std::vector<char> handlerStack(size_t{1} << 17);
        stack_t forHandlers{handlerStack.data(), 0, handlerStack.size()};
        stack_t before{};
        sigaltstack(&forHandlers, &before);
        exitOnFaults();
        status = execute(options, {hooks.beforeReading, beforeRunning});
        sigaltstack(&before, nullptr);
    }).join();
    return status;
}

} // namespace
} // namespace jade::driver

int main(int count, char** words) {
    using namespace jade::driver;
    auto options = parseOptions(llvm::ArrayRef(words, count).drop_front());
    if (options && options->command == Command::Repl) repl::blockInterrupts();
    int status = !options           ? complain({}, WrongCall, options.error())
                 : options->watches ? watch(*options, runOnLargeStack)
                                    : runOnLargeStack(*options, {});
    llvm::outs().flush();
    // Taking LLVM's tables apart would only cost time.
    _exit(status);
}

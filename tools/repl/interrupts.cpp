#include "tools/repl/interrupts.h"

#include "tools/repl/repl.h"

#include <csignal>
#include <llvm/Support/Errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

namespace jade::driver::repl {
namespace {

sigset_t onlyInterrupt() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    return signals;
}

} // namespace

void blockInterrupts() {
    sigset_t signals = onlyInterrupt();
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

Interrupts::Interrupts() {
    sigset_t signals = onlyInterrupt();
    signals_ = Descriptor(signalfd(-1, &signals, SFD_CLOEXEC));
}

Interrupts::Event Interrupts::await(int descriptor, int milliseconds) const {
    std::array<pollfd, 2> requests{{{signals_.number(), POLLIN, 0}, {descriptor, POLLIN, 0}}};
    if (llvm::sys::RetryAfterSignal(-1, ::poll, requests.data(), requests.size(), milliseconds) == 0)
        return Event::TimedOut;
    signalfd_siginfo signal{};
    bool isInterrupted = requests[0].revents != 0 && read(signals_.number(), &signal, sizeof signal) > 0;
    return isInterrupted ? Event::Interrupted : Event::Ready;
}

} // namespace jade::driver::repl

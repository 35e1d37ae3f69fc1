// The watcher's loop. Each build is a child process, which goes on to become the program (`build_process.h`). Once a
// build is ready, the watcher ends the old program and lets the new one start. In between, it holds the old program's
// listening sockets (`kept_listeners.h`).

#include "tools/watch/watch.h"

#include "tools/watch/build_process.h"
#include "tools/watch/kept_listeners.h"

#include <csignal>
#include <llvm/Support/FileSystem.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

namespace jade::driver {
namespace {

using Clock = std::chrono::steady_clock;
using Execute = llvm::function_ref<int(const Hooks&)>;

/// A little more than an HTTP server gives its requests by default.
constexpr std::chrono::seconds Patience{30};

void say(StringRef message) { announce(fmt::format("jadec: {}", message)); }

/// As under `nohup`.
bool isIgnored(int signal) {
    struct sigaction action{};
    return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

class Watcher {
public:
    Watcher(const WatchOptions& options, Execute execute) : options_(options), execute_(execute), files_(options) {
        sigset_t handled;
        sigemptyset(&handled);
        std::signal(SIGCHLD, SIG_DFL);
        for (int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP})
            if (!isIgnored(signal)) sigaddset(&handled, signal);
        pthread_sigmask(SIG_BLOCK, &handled, &originalMask_);
        signals_ = Descriptor(signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK));
    }

    int run() {
        if (files_.descriptor() < 0 || signals_.number() < 0) fail("cannot watch files");
        if (!status_) startBuild();
        if (build_) build_->confirm();
        while (!status_ || program_) {
            awaitEvent();
            handleSignals();
            if (build_) build_->readMessages(files_);
            listeners_.answerRequests();
            reapProgram();
            reapBuild();
            if (deadline_ && Clock::now() >= *deadline_) losePatience();
            if (files_.haveChanged() && !status_) rebuild();
            if (build_ && build_->isReady()) program_ ? replaceProgram() : startProgram();
            if (!build_ && !status_ && !std::exchange(hasForkedAhead_, true)) forkBuild();
        }
        return *status_;
    }

private:
    void awaitEvent() const {
        SmallVector<pollfd> requests;
        for (int descriptor :
             {signals_.number(), build_ ? build_->descriptor() : -1, files_.descriptor(), listeners_.descriptor()})
            requests.push_back({descriptor, POLLIN, 0});
        auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline_.value_or(Clock::now()) - Clock::now());
        poll(requests.data(), requests.size(), deadline_ ? std::max(0, static_cast<int>(left.count())) : -1);
    }

    void losePatience() {
        deadline_.reset();
        if (!isStopping_) return listeners_.closeUnclaimed();
        say(fmt::format("the program has not ended within {} s; killing it", Patience.count()));
        signalProgram(SIGKILL);
    }

    void handleSignals() {
        for (signalfd_siginfo info{}; read(signals_.number(), &info, sizeof info) > 0;) {
            int signal = static_cast<int>(info.ssi_signo);
            if (signal == SIGCHLD) continue;
            if (status_) signalProgram(SIGKILL);
            // Ctrl-C has reached the program too, and a second signal would cut its shutdown short.
            bool isDelivered = signal == SIGINT && info.ssi_code == SI_KERNEL && !options_.hasOwnGroup();
            quit(128 + signal, isDelivered ? 0 : SIGTERM);
        }
    }

    void reapProgram() {
        std::optional<int> status = program_ ? program_->tryWait() : std::nullopt;
        if (!status) return;
        if (!isStopping_)
            say(WIFEXITED(*status) ? fmt::format("ended with the status {}; waiting for a change", WEXITSTATUS(*status))
                                   : fmt::format("ended by the signal {}; waiting for a change", WTERMSIG(*status)));
        program_.reset();
        isStopping_ = false;
        deadline_.reset();
        listeners_.programHasEnded();
    }

    void reapBuild() {
        std::optional<int> status = build_ ? build_->tryWait() : std::nullopt;
        if (!status) return;
        build_->readMessages(files_);
        bool hasBegun = build_->hasBegun();
        build_.reset();
        if (!hasBegun) return;
        if (WIFEXITED(*status) && WEXITSTATUS(*status) == WrongCall) return quit(WrongCall, SIGTERM);
        if (spareBuild_) return fallBackOnSpareBuild();
        if (!program_ || isStopping_) listeners_.closeAll();
        say(program_ && !isStopping_ ? "the build has failed; the old program keeps running"
                                     : "the build has failed; waiting for a change");
    }

    /// The old program has been told to end for the build that is ready. If the next one fails, only this can serve.
    void keepBuildAsSpare() {
        bool isAwaited = build_ && build_->isReady() && (isStopping_ || !program_) && !listeners_.isEmpty();
        if (!isAwaited) return;
        spareBuild_.emplace(std::move(*build_));
        build_.reset();
        listeners_.swapNextWithSpare();
    }

    void fallBackOnSpareBuild() {
        say("the build has failed; the last one that succeeded takes over");
        build_.emplace(std::move(*spareBuild_));
        spareBuild_.reset();
        listeners_.swapNextWithSpare();
    }

    /// A save may have several steps. The build begins at the first, and begins anew if a later one changes a file that
    /// it has read.
    void rebuild() {
        keepBuildAsSpare();
        startBuild();
        files_.awaitQuiet();
        if (build_) build_->readMessages(files_);
        if (files_.haveChanged() && !status_) startBuild();
        if (!build_) return;
        say("a file has changed; building again");
        build_->confirm();
    }

    void startBuild() {
        if (build_ && build_->hasBegun()) build_.reset();
        if (!build_) forkBuild();
        hasForkedAhead_ = false;
        files_.reset();
        if (build_) build_->begin();
    }

    void forkBuild() {
        Descriptor toKeeper = listeners_.connectNextProgram();
        if (toKeeper.number() < 0) return fail("cannot build");
        auto forked = BuildProcess::fork(options_, files_, toKeeper, [&](const Hooks& hooks) {
            // A copy of a listener in the child would keep its port open.
            listeners_ = KeptListeners();
            for (int descriptor : {signals_.number(), files_.descriptor()}) close(descriptor);
            pthread_sigmask(SIG_SETMASK, &originalMask_, nullptr);
            return execute_(hooks);
        });
        if (!forked) return fail("cannot build");
        build_.emplace(std::move(*forked));
    }

    void startProgram() {
        program_.emplace(std::move(*build_).run());
        build_.reset();
        spareBuild_.reset();
        listeners_.programStarts();
        if (listeners_.hasUnclaimed()) deadline_ = Clock::now() + Patience;
    }

    /// The new program starts once the old one has ended.
    void replaceProgram() {
        if (!isStopping_) listeners_.programIsBeingReplaced();
        stopProgram(SIGTERM);
    }

    void stopProgram(int signal) {
        if (!program_ || std::exchange(isStopping_, true)) return;
        signalProgram(signal);
        deadline_ = Clock::now() + Patience;
    }

    void signalProgram(int signal) const {
        if (program_) kill(options_.hasOwnGroup() ? -program_->id() : program_->id(), signal);
    }

    void quit(int status, int signalForProgram) {
        status_ = status;
        build_.reset();
        spareBuild_.reset();
        listeners_.closeAll();
        stopProgram(signalForProgram);
    }

    void fail(StringRef what) {
        quit(complain(options_, ProgramError, fmt::format("{}: {}", what, llvm::errnoAsErrorCode().message())),
             SIGTERM);
    }

    const WatchOptions& options_;
    Execute execute_;
    WatchedFiles files_;
    KeptListeners listeners_;
    sigset_t originalMask_{};
    Descriptor signals_;
    /// Set once the watcher is to end.
    std::optional<int> status_;

    /// The build that is under way, or else the one that waits for the next save.
    std::optional<BuildProcess> build_;
    /// A build that was ready when a further save came. It runs if the build of that save fails.
    std::optional<BuildProcess> spareBuild_;
    std::optional<ChildProcess> program_;
    /// The next build is forked ahead only once, in case that process ends at once.
    bool hasForkedAhead_ = false;
    bool isStopping_ = false;
    /// While the program is being stopped, when it is killed. Otherwise, when the listeners are closed that it has not
    /// asked for.
    std::optional<Clock::time_point> deadline_;
};

} // namespace

int watch(const WatchOptions& options, Execute execute) {
    if (!llvm::sys::fs::is_directory(options.path) && !llvm::sys::fs::is_regular_file(options.path))
        return complain(options, ProgramError, fmt::format("cannot watch {}: it is no file or folder", options.path));
    return Watcher(options, execute).run();
}

} // namespace jade::driver

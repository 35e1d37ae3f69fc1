// Each build is a child process, which goes on to become the program. It tells the watcher of each file that it reads,
// and of being ready. The watcher then ends the old program, and lets the new one start. In between, it
// holds the old program's listening sockets (`kept_listeners.h`).

#include "tools/watch/watch.h"

#include "runtime-rt/io/listener_keeper.h"
#include "tools/watch/kept_listeners.h"
#include "tools/watch/watched_files.h"

#include <csignal>
#include <fcntl.h>
#include <llvm/Support/FileSystem.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace jade::driver {
namespace {

using Clock = std::chrono::steady_clock;
using Execute = llvm::function_ref<int(const Hooks&)>;

/// A little more than an HTTP server gives its requests by default.
constexpr std::chrono::seconds Patience{30};
/// Any other message is a file's version, a line break and its path.
constexpr StringRef Ready = "ready";

void say(StringRef message) { llvm::errs() << fmt::format("jadec: {}\n", message); }

void sendTo(const Descriptor& socket, StringRef message) {
    send(socket.number(), message.data(), message.size(), MSG_NOSIGNAL);
}

/// As under `nohup`.
bool isIgnored(int signal) {
    struct sigaction action{};
    return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

/// Lets the runtime find the connection, whether the program runs in this process or replaces it.
void offerKeeper(const Descriptor& toKeeper) {
    fcntl(toKeeper.number(), F_SETFD, 0);
    setenv(rt::KeeperVariable, std::to_string(toKeeper.number()).c_str(), 1);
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
        while (!status_ || program_ != 0) {
            awaitEvent();
            handleSignals();
            readMessages();
            listeners_.answerRequests();
            reapChildren();
            if (deadline_ && Clock::now() >= *deadline_) losePatience();
            if (files_.haveChanged() && !status_) {
                cancelBuild();
                files_.awaitQuiet();
                say("a file has changed; building again");
                startBuild();
            }
            if (isReady_) program_ != 0 ? replaceProgram() : startProgram();
        }
        return *status_;
    }

private:
    void awaitEvent() const {
        SmallVector<pollfd> requests;
        for (int descriptor : {signals_.number(), socket_.number(), files_.descriptor(), listeners_.descriptor()})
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
            bool isDelivered = signal == SIGINT && info.ssi_code == SI_KERNEL && !hasOwnGroup();
            quit(128 + signal, isDelivered ? 0 : SIGTERM);
        }
    }

    void readMessages() {
        std::array<char, 2 * size_t{PATH_MAX}> buffer{};
        while (socket_.number() >= 0) {
            ssize_t size = recv(socket_.number(), buffer.data(), buffer.size(), MSG_DONTWAIT);
            if (size == 0) socket_ = Descriptor();
            if (size <= 0) return;
            auto [first, path] = StringRef(buffer.data(), size).split('\n');
            if (first == Ready)
                isReady_ = true;
            else
                files_.add(path, first);
        }
    }

    void reapChildren() {
        int status = 0;
        if (program_ != 0 && waitpid(program_, &status, WNOHANG) > 0) {
            if (!isStopping_)
                say(WIFEXITED(status)
                        ? fmt::format("ended with the status {}; waiting for a change", WEXITSTATUS(status))
                        : fmt::format("ended by the signal {}; waiting for a change", WTERMSIG(status)));
            program_ = 0;
            isStopping_ = false;
            deadline_.reset();
            listeners_.programHasEnded();
        }
        if (build_ == 0 || waitpid(build_, &status, WNOHANG) <= 0) return;
        readMessages();
        forgetBuild();
        if (WIFEXITED(status) && WEXITSTATUS(status) == WrongCall) return quit(WrongCall, SIGTERM);
        if (program_ == 0 || isStopping_) listeners_.closeAll();
        say(program_ != 0 && !isStopping_ ? "the build has failed; the old program keeps running"
                                          : "the build has failed; waiting for a change");
    }

    void startBuild() {
        files_.reset();
        std::array ends{-1, -1};
        if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return fail("cannot build");
        socket_ = Descriptor(ends[0]);
        Descriptor toWatcher(ends[1]);
        Descriptor toKeeper = listeners_.connectNextProgram();
        pid_t child = toKeeper.number() < 0 ? -1 : fork();
        if (child < 0) return fail("cannot build");
        if (child == 0) becomeBuild(std::move(toWatcher), toKeeper);
        build_ = child;
    }

    [[noreturn]] void becomeBuild(Descriptor toWatcher, const Descriptor& toKeeper) {
        // A copy of a listener in this process would keep its port open.
        listeners_ = KeptListeners();
        for (int descriptor : {socket_.number(), signals_.number(), files_.descriptor()}) close(descriptor);
        pthread_sigmask(SIG_SETMASK, &originalMask_, nullptr);
        Hooks hooks;
        hooks.beforeReading = [&](const std::string& path) {
            sendTo(toWatcher, WatchedFiles::versionOf(path) + "\n" + path);
        };
        hooks.beforeRunning = [&] {
            // The program must not outlive a watcher that is killed.
            prctl(PR_SET_PDEATHSIG, SIGTERM);
            if (hasOwnGroup()) setpgid(0, 0);
            if (!options_.runsTests) offerKeeper(toKeeper);
            sendTo(toWatcher, Ready);
            if (char start = 0; read(toWatcher.number(), &start, 1) <= 0) _exit(ProgramError);
            toWatcher = Descriptor();
        };
        int status = execute_(hooks);
        llvm::outs().flush();
        _exit(status);
    }

    void cancelBuild() {
        if (build_ != 0 && kill(build_, SIGKILL) == 0) waitpid(build_, nullptr, 0);
        forgetBuild();
    }

    void forgetBuild() {
        build_ = 0;
        isReady_ = false;
        socket_ = Descriptor();
    }

    void startProgram() {
        sendTo(socket_, "!");
        program_ = build_;
        forgetBuild();
        listeners_.programStarts();
        if (listeners_.hasUnclaimed()) deadline_ = Clock::now() + Patience;
    }

    /// The new program starts once the old one has ended.
    void replaceProgram() {
        if (!isStopping_) listeners_.programIsBeingReplaced();
        stopProgram(SIGTERM);
    }

    void stopProgram(int signal) {
        if (program_ == 0 || std::exchange(isStopping_, true)) return;
        signalProgram(signal);
        deadline_ = Clock::now() + Patience;
    }

    /// Each test is a process of its own. A program stays in the terminal's group, so that it can read from that.
    bool hasOwnGroup() const { return options_.runsTests; }

    void signalProgram(int signal) const {
        if (program_ != 0) kill(hasOwnGroup() ? -program_ : program_, signal);
    }

    void quit(int status, int signalForProgram) {
        status_ = status;
        cancelBuild();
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

    /// Each is 0 while there is no such process.
    pid_t build_ = 0;
    pid_t program_ = 0;
    Descriptor socket_;
    bool isReady_ = false;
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

#include "tools/watch/build_process.h"

#include "runtime-rt/io/listener_keeper.h"
#include "tools/packages/manifest.h"
#include "tools/system/files.h"
#include "tools/system/warm_up.h"

#include <csignal>
#include <fcntl.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

namespace jade::driver {
namespace {

/// The watcher sends each as one byte, in this order.
enum class Stage : char { Forked, Begun, Confirmed, Running };

/// Each message of the child ends with a zero byte. Any other is a file's version, a line break and its path.
constexpr StringRef Ready = "ready";
/// The child is forked just as a program starts, and leaves the cores to that at first.
constexpr int MillisecondsBeforeWarmingUp = 100;

void sendAll(int socket, StringRef bytes) {
    for (ssize_t sent = 0; sent >= 0 && !(bytes = bytes.drop_front(sent)).empty();)
        sent = llvm::sys::RetryAfterSignal(-1, send, socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

void sendStage(int socket, Stage stage) { sendAll(socket, std::string(1, static_cast<char>(stage))); }

/// The child's end of the socket.
class WatcherConnection {
public:
    explicit WatcherConnection(int socket) : socket_(socket) {}

    void send(const std::string& message) const { sendAll(socket_.number(), {message.c_str(), message.size() + 1}); }

    bool isSilentFor(int milliseconds) const {
        pollfd request{socket_.number(), POLLIN, 0};
        return poll(&request, 1, milliseconds) == 0;
    }

    void await(Stage wanted) {
        while (stage_ < wanted)
            if (llvm::sys::RetryAfterSignal(-1, read, socket_.number(), &stage_, 1) <= 0) _exit(ProgramError);
        if (stage_ == Stage::Running) socket_ = Descriptor();
    }

private:
    Descriptor socket_;
    Stage stage_ = Stage::Forked;
};

/// Half of a manifest or of a lock file could lead to a fetch, or to a new lock file that has lost its pins.
bool needsWholeSave(const std::string& path, const WatchedFiles& previous) {
    if (llvm::sys::path::filename(path) != packages::ManifestName) return false;
    std::string lock = within(llvm::sys::path::parent_path(path), packages::LockName);
    return previous.versionRead(path) != versionOf(path) || !previous.versionRead(lock).empty();
}

/// A program gets the time to shut down, even if the watcher is killed. This is a setting of each thread.
void stopWithWatcher() { prctl(PR_SET_PDEATHSIG, SIGTERM); }

/// Lets the runtime find the connection, whether the program runs in this process or replaces it.
void offerKeeper(const Descriptor& toKeeper) {
    fcntl(toKeeper.number(), F_SETFD, 0);
    setenv(rt::KeeperVariable, std::to_string(toKeeper.number()).c_str(), 1);
}

} // namespace

std::optional<BuildProcess> BuildProcess::fork(const WatchOptions& options, const WatchedFiles& files,
                                               const Descriptor& toKeeper,
                                               llvm::function_ref<int(const Hooks&)> execute) {
    auto child = ChildProcess::start([&](int socket) {
        stopWithWatcher();
        WatcherConnection watcher(socket);
        std::optional<WarmMemory> memory;
        Hooks hooks;
        hooks.beforeBuilding = [&] {
            if (watcher.isSilentFor(MillisecondsBeforeWarmingUp))
                memory.emplace([&] { return watcher.isSilentFor(0); });
            watcher.await(Stage::Begun);
        };
        hooks.beforeReading = [&](const std::string& path) {
            if (needsWholeSave(path, files)) watcher.await(Stage::Confirmed);
            watcher.send(versionOf(path) + "\n" + path);
        };
        hooks.beforeReporting = [&] { watcher.await(Stage::Confirmed); };
        hooks.beforeRunning = [&] {
            stopWithWatcher();
            if (options.hasOwnGroup()) setpgid(0, 0);
            if (!options.runsTests) offerKeeper(toKeeper);
            watcher.send(Ready.str());
            memory.reset();
            watcher.await(Stage::Running);
        };
        int status = execute(hooks);
        llvm::outs().flush();
        return status;
    });
    return child ? std::optional(BuildProcess(std::move(*child))) : std::nullopt;
}

void BuildProcess::begin() {
    hasBegun_ = true;
    sendStage(child_.socket(), Stage::Begun);
}

void BuildProcess::confirm() const { sendStage(child_.socket(), Stage::Confirmed); }

ChildProcess BuildProcess::run() && {
    sendStage(child_.socket(), Stage::Running);
    child_.closeSocket();
    return std::move(child_);
}

void BuildProcess::readMessages(WatchedFiles& files) {
    std::array<char, 4096> buffer{};
    while (child_.socket() >= 0) {
        ssize_t size = recv(child_.socket(), buffer.data(), buffer.size(), MSG_DONTWAIT);
        if (size == 0) child_.closeSocket();
        if (size <= 0) break;
        received_.append(buffer.data(), size);
    }

    StringRef rest = received_;
    for (; rest.contains('\0'); rest = rest.split('\0').second) {
        auto [first, path] = rest.split('\0').first.split('\n');
        if (first == Ready)
            isReady_ = true;
        else
            files.add(path, first);
    }
    received_ = rest.str();
}

} // namespace jade::driver

// Between `vfork` and `execve` the child shares this process's memory. So the functions that it calls take no lock,
// allocate nothing, and write only to their own frames.

#include "runtime-rt/io/spawn.h"

#include "runtime-rt/io/resources.h"

#include <climits>
#include <csignal>
#include <fcntl.h>
#include <string_view>
#include <sys/wait.h>
#include <unistd.h>

namespace jade::rt {
namespace {

/// No handler of this process may run in the child. The child also must not inherit that this process ignores SIGPIPE,
/// or that the REPL blocks SIGINT.
void resetSignals() {
    for (int signal = 1; signal < NSIG; ++signal) {
        struct sigaction action{};
        if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_DFL) continue;
        if (action.sa_handler == SIG_IGN && signal != SIGPIPE) continue;
        action = {};
        sigaction(signal, &action, nullptr);
    }
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

bool connectStreams(const std::array<int, 3>& streams) {
    for (int stream = 0; stream < 3; ++stream) {
        if (streams[stream] == ChildSetup::InheritedStream) continue;
        int source =
            streams[stream] == ChildSetup::NullStream ? open("/dev/null", O_RDWR | O_CLOEXEC) : streams[stream];
        if (source < 0 || dup2(source, stream) < 0) return false;
    }
    return true;
}

/// Returns only if it fails, with the errno. Unlike `execvp`, it never hands a file to the shell.
int execute(const ChildSetup& setup, std::string_view folders) {
    std::string_view name = setup.arguments[0];
    if (name.empty() || name.contains('/')) {
        execve(setup.arguments[0], setup.arguments, setup.variables);
        return errno;
    }
    int failure = ENOENT;
    for (size_t start = 0; start <= folders.size();) {
        size_t end = std::min(folders.find(':', start), folders.size());
        std::string_view folder = end > start ? std::string_view(folders.data() + start, end - start) : ".";
        start = end + 1;
        std::array<char, PATH_MAX> path{};
        if (folder.size() + name.size() + 2 > path.size()) continue;
        char* slash = std::ranges::copy(folder, path.data()).out;
        *slash = '/';
        std::ranges::copy(name, slash + 1);
        execve(path.data(), setup.arguments, setup.variables);
        // A later folder may have the program, or one that this user may run.
        constexpr std::array Passing{EACCES, ENOENT, ENOTDIR, ESTALE, ENODEV, ETIMEDOUT};
        if (std::ranges::count(Passing, errno) == 0) return errno;
        if (errno == EACCES) failure = EACCES;
    }
    return failure;
}

/// If it cannot run the program, it writes the errno to `report`, which a successful `execve` closes.
[[noreturn, gnu::noinline]] void becomeChild(const ChildSetup& setup, const char* folders, int report) {
    resetSignals();
    bool isReady = (*setup.folder == '\0' || chdir(setup.folder) == 0) && connectStreams(setup.streams) &&
                   (!setup.descriptorLimit || setrlimit(RLIMIT_NOFILE, &*setup.descriptorLimit) == 0);
    int failure = isReady ? execute(setup, folders) : errno;
    [[maybe_unused]] ssize_t written = write(report, &failure, sizeof failure);
    _exit(127);
}

[[gnu::noinline]] int64_t forkChild(const ChildSetup& setup, const char* folders, int report) {
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork, bugprone-unsafe-functions)
    pid_t child = vfork();
    if (child == 0) becomeChild(setup, folders, report);
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork, bugprone-unsafe-functions)
    return orError(child);
}

} // namespace

int64_t spawnChild(const ChildSetup& setup) {
    const char* folders = std::getenv("PATH");
    std::array<int, 2> report{};
    if (int64_t made = orError(pipe2(report.data(), O_CLOEXEC)); made < 0) return made;

    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int64_t child = forkChild(setup, folders ? folders : "/bin:/usr/bin", report[1]);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);

    close(report[1]);
    int failure = 0;
    while (orError(read(report[0], &failure, sizeof failure)) == -EINTR) {
    }
    close(report[0]);
    if (failure == 0) return child;
    while (orError(waitpid(static_cast<pid_t>(child), nullptr, 0)) == -EINTR) {
    }
    return -failure;
}

} // namespace jade::rt

// Child processes and signals.

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/io/spawn.h"
#include "runtime-rt/jme/contexts.h"
#include "runtime-rt/scheduler/runtime.h"

#include <csignal>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace jade::rt {
namespace {

enum Stream : uint8_t { Inherited, Piped, Absent };

constexpr int LastSignal = 63;

/// For each signal, one more than the pipe that it goes to. Signals are the process's, so this one table is too.
std::array<std::atomic<int>, LastSignal + 1> signalPipes;

/// How many more SIGINTs and SIGTERMs are passed on before one ends the process.
constexpr int64_t NoSignalLimit = INT64_MAX;
std::atomic<int64_t> stopSignalsLeft = NoSignalLimit;

bool isCountedStop(int signal) { return (signal == SIGINT || signal == SIGTERM) && stopSignalsLeft != NoSignalLimit; }

/// Programs such as `timeout` send one signal both to their child and to its process group, so it arrives twice.
bool isEchoOfLast(int signal) {
    constexpr int64_t EchoNanoseconds = 20'000'000;
    static std::array<std::atomic<int64_t>, 2> lastTimes;
    std::atomic<int64_t>& last = lastTimes[signal == SIGINT ? 0 : 1];
    int64_t now = systemTime(CLOCK_MONOTONIC);
    int64_t before = last;
    return (before != 0 && now - before < EchoNanoseconds) || !last.compare_exchange_strong(before, now);
}

/// From the signal's handler, so that it needs no worker and no lock.
[[noreturn]] void endBy(int signal) {
    std::signal(signal, SIG_DFL);
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, signal);
    pthread_sigmask(SIG_UNBLOCK, &own, nullptr);
    std::raise(signal);
    // The first process of a container is not ended by a signal's default action.
    _exit(128 + signal);
}

void forwardSignal(int signal) {
    if (isCountedStop(signal) && !isEchoOfLast(signal) && stopSignalsLeft-- <= 0) endBy(signal);
    int saved = errno;
    auto byte = static_cast<char>(signal);
    [[maybe_unused]] ssize_t written = write(signalPipes[signal] - 1, &byte, 1);
    errno = saved;
}

char* takeWord(char*& words) { return std::exchange(words, words + std::strlen(words) + 1); }

Buffer<char*> environmentFor(char* words, int64_t count, bool inherits) {
    Buffer<char*> variables;
    while (std::cmp_less(variables.size(), count)) variables.push(takeWord(words));
    for (char** inherited = environ; inherits && *inherited; ++inherited) {
        auto hasSameName = [&](const char* own) {
            return std::strncmp(own, *inherited, std::strcspn(own, "=") + 1) == 0;
        };
        if (std::none_of(variables.begin(), variables.begin() + count, hasSameName)) variables.push(*inherited);
    }
    variables.push(nullptr);
    return variables;
}

/// Gives the child's id. `ends` are the child's ends of its pipes.
int64_t spawn(char* words, int64_t argumentCount, int64_t variableCount, bool inherits, const int64_t* streams,
              std::array<int, 3> ends, std::optional<rlimit> descriptorLimit) {
    const char* folder = takeWord(words);
    Buffer<char*> arguments;
    while (std::cmp_less(arguments.size(), argumentCount)) arguments.push(takeWord(words));
    arguments.push(nullptr);
    Buffer<char*> variables = environmentFor(words, variableCount, inherits);

    for (size_t stream = 0; stream < ends.size(); ++stream)
        if (ends[stream] < 0)
            ends[stream] = streams[stream] == Absent ? ChildSetup::NullStream : ChildSetup::InheritedStream;
    return spawnChild({arguments.begin(), variables.begin(), folder, ends, descriptorLimit});
}

/// Gives the handle of this process's end.
int64_t openPipe(Task* task, bool isReadHere, Resource::Kind kind, int& otherEnd) {
    std::array<int, 2> ends{};
    if (int64_t made = orError(pipe2(ends.data(), O_CLOEXEC)); made < 0) return made;
    otherEnd = ends[isReadHere ? 1 : 0];
    auto* resource = create<Resource>(ends[isReadHere ? 0 : 1], kind);
    if (kind == Resource::Kind::Signals) resource->writingEnd = otherEnd;
    fcntl(resource->descriptor, F_SETFL, O_NONBLOCK);
    return task->runtime().resources.add(task, resource);
}

int64_t adoptChild(Task* task, pid_t child) {
    int64_t descriptor = orError(syscall(SYS_pidfd_open, child, 0));
    if (descriptor < 0) {
        kill(child, SIGKILL);
        waitpid(child, nullptr, 0);
        return descriptor;
    }
    auto* resource = create<Resource>(static_cast<int>(descriptor), Resource::Kind::Process);
    resource->process = child;
    if (Context* owner = Context::ownerIn(task->context); owner && owner->isolate)
        resource->starter = Context::hold(owner->isolate->context);
    return task->runtime().resources.add(task, resource);
}

/// Whether the child has ended.
bool reap(const Orphan& orphan) {
    if (waitpid(orphan.process, nullptr, WNOHANG) == 0) return false;
    Context::release(orphan.starter);
    return true;
}

void killOrphan(Orphan& orphan) {
    kill(orphan.process, SIGKILL);
    Context::release(std::exchange(orphan.starter, nullptr));
}

void reapOrphans(Resources& resources) {
    Guard guard(resources.lock);
    auto gone = std::ranges::remove_if(resources.orphans, reap);
    resources.orphans.resize(gone.begin() - resources.orphans.begin());
}

} // namespace

/// A child is reaped only when its handle is closed. Until then its id cannot be given to another process.
void forgetProcess(Runtime& runtime, const Resource& resource) {
    Orphan orphan{resource.process, resource.starter};
    if (reap(orphan)) return;
    // With the lock, either this sees that the context has ended, or `killOrphansOf` finds the orphan.
    Guard guard(runtime.resources.lock);
    if (orphan.starter && orphan.starter->isolate->hasEnded) killOrphan(orphan);
    runtime.resources.orphans.push(orphan);
}

void killOrphansOf(Resources& resources, const Context* starter) {
    Guard guard(resources.lock);
    for (Orphan& orphan : resources.orphans)
        if (orphan.starter && (!starter || orphan.starter == starter)) killOrphan(orphan);
}

void forgetSignals(const Resource& resource) {
    for (int signal = 1; signal <= LastSignal; ++signal)
        if (int own = resource.writingEnd + 1;
            signalPipes[signal].compare_exchange_strong(own, 0) && !isCountedStop(signal))
            std::signal(signal, signal == SIGPIPE ? SIG_IGN : SIG_DFL);
    close(resource.writingEnd);
}

int64_t jade_startProcess(Task* task, char* words, int64_t arguments, int64_t variables, uint64_t inherits,
                          int64_t* streams) {
    Runtime& runtime = task->runtime();
    reapOrphans(runtime.resources);
    // The child may write to the same place.
    bool sharesStream = streams[STDOUT_FILENO] == Inherited || streams[STDERR_FILENO] == Inherited;
    if (sharesStream && runtime.console.awaitFlush(task) == Interrupted) return Interrupted;
    runtime.events.poller();
    std::array ends{-1, -1, -1};
    int64_t result = 0;
    for (size_t stream = 0; stream < ends.size() && result >= 0; ++stream)
        if (streams[stream] == Piped)
            result = streams[stream] = openPipe(task, stream != STDIN_FILENO, Resource::Kind::Pipe, ends[stream]);
    if (result >= 0)
        result = runtime.blocking.run(task, [=, limit = runtime.resources.inheritedLimit] {
            return spawn(words, arguments, variables, inherits != 0, streams, ends, limit);
        });
    for (int end : ends)
        if (end >= 0) close(end);
    if (result >= 0) result = adoptChild(task, static_cast<pid_t>(result));
    for (size_t stream = 0; stream < ends.size() && result < 0; ++stream)
        if (ends[stream] >= 0) runtime.resources.close(task, streams[stream]);
    return result;
}

int64_t jade_awaitProcess(Task* task, int64_t handle, int64_t deadline) {
    constexpr int SignalBase = 256;
    Use child(task, handle);
    return child.retry(Direction::Read, deadline, [&](int /*descriptor*/) -> int64_t {
        siginfo_t info{};
        if (int64_t result = orError(waitid(P_PID, child->process, &info, WEXITED | WNOHANG | WNOWAIT)); result < 0)
            return result;
        return info.si_pid == 0 ? -EAGAIN : info.si_status + (info.si_code == CLD_EXITED ? 0 : SignalBase);
    });
}

int64_t jade_signalProcess(Task* task, int64_t handle, int64_t signal) {
    Use child(task, handle);
    return child && child->process != 0 ? orError(kill(child->process, static_cast<int>(signal))) : -EBADF;
}

int64_t jade_processId(Task* task, int64_t handle) {
    Use child(task, handle);
    return child ? child->process : -EBADF;
}

void jade_endProcessAfterSignals(Task* /*task*/, int64_t count) { stopSignalsLeft = count; }

int64_t jade_watchSignals(Task* task, uint64_t signals) {
    int writingEnd = -1;
    task->runtime().events.poller();
    int64_t handle = openPipe(task, true, Resource::Kind::Signals, writingEnd);
    if (handle < 0) return handle;
    fcntl(writingEnd, F_SETFL, O_NONBLOCK);
    struct sigaction action{};
    action.sa_handler = forwardSignal;
    action.sa_flags = SA_RESTART;
    for (int signal = 1; signal <= LastSignal; ++signal) {
        if ((signals >> signal & 1) == 0) continue;
        int unwatched = 0;
        int64_t result = signalPipes[signal].compare_exchange_strong(unwatched, writingEnd + 1)
                             ? orError(sigaction(signal, &action, nullptr))
                             : -EBUSY;
        if (result == 0) continue;
        task->runtime().resources.close(task, handle);
        return result;
    }
    return handle;
}

} // namespace jade::rt

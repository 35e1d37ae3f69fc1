// The beginning and the end of a program.

#include "runtime-rt/scheduler/runtime.h"

#include "runtime-rt/scheduler/cpu_quota.h"
#include "runtime-rt/scheduler/engine.h"
#include "runtime-rt/scheduler/isolation.h"

#include "runtime-rt/address_space.h"
#include "runtime-rt/intrinsics.h"
#include "runtime-rt/jme/cycles.h"
#include <charconv>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <sys/auxv.h>
#include <tuple>
#include <unistd.h>

namespace jade::rt {
namespace {

constexpr size_t MainStackBytes = size_t{256} << 20;
constexpr uint64_t MostWorkers = 1024;
/// So much freed memory may stay with all the heaps together before the reclaimer hears of it.
constexpr size_t UnreportedBytes = size_t{8} << 20;

std::optional<uint64_t> numberFrom(const char* variable, uint64_t lowest, uint64_t highest) {
    const char* text = std::getenv(variable);
    if (!text || *text == '\0') return std::nullopt;
    uint64_t number = 0;
    auto [end, error] = std::from_chars(text, text + std::strlen(text), number);
    if (error == std::errc() && *end == '\0' && number >= lowest && number <= highest) return number;
    dprintf(STDERR_FILENO, "error: %s must be a number from %" PRIu64 " to %" PRIu64 "\n", variable, lowest, highest);
    _exit(2);
}

/// One place in the source can have a site in several units.
std::tuple<std::string_view, uint32_t, uint32_t> orderOf(const Site* site) {
    if (!site) return {};
    return {site->file(), site->line, uint32_t{site->column}};
}

size_t usableCores() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

uint64_t randomSeed() {
    // The kernel gives each process 16 random bytes. The C library makes its stack guard from each half alone.
    std::array<uint64_t, 2> halves{};
    std::memcpy(halves.data(), std::bit_cast<const void*>(getauxval(AT_RANDOM)), sizeof halves);
    return halves[0] ^ halves[1];
}

} // namespace

Settings Settings::fromEnvironment(bool isRelease, std::span<char* const> arguments) {
    Settings settings{.seed = numberFrom("JADE_SEED", 0, UINT64_MAX), .arguments = arguments};
    std::optional<uint64_t> workers = settings.seed ? 1 : numberFrom("JADE_WORKERS", 1, MostWorkers);
    settings.workerCount = workers.value_or(usableCores());
    settings.followsCpuQuota = !workers;
    settings.reclaimsMemory = true;
    settings.listenerKeeper = numberFrom(KeeperVariable, 0, INT32_MAX);
    unsetenv(KeeperVariable);
    settings.hasRootKey = true;
    settings.checksLeaks = !isRelease && numberFrom("JADE_LEAK_CHECK", 0, 1) == 1;
    return settings;
}

Runtime::Runtime(const ProgramInfo& program, Settings settings)
    : program(program), settings(settings), seed_(settings.seed ? *settings.seed * 0x9E3779B97F4A7C15 : randomSeed()) {
    workers_.resize(settings.workerCount);
    workers_[0] = addWorker();
    workerCount_ = 1;
    if (settings.listenerKeeper) resources.keeper.connect(static_cast<int>(*settings.listenerKeeper));
}

void Runtime::forgetMainTask() {
    if (!mainTask) return;
    dispose(mainTask->trap);
    workers_[0]->free(reinterpret_cast<Object*>(mainTask) - 1);
}

Runtime::~Runtime() {
    reclaimer.stop();
    forgetMainTask();
    for (Worker* worker : workers()) dispose(worker);
    dispose(mainStack_);
    dispose(cyclesAtPrompt);
}

Worker* Runtime::addWorker() {
    auto* worker = create<Worker>(*this, workerCount_.load(), seed_);
    if (settings.checksLeaks) worker->countObjects(program.typeCount);
    if (settings.reclaimsMemory) {
        worker->surplusLimit = UnreportedBytes / settings.workerCount;
        worker->onSurplus = [](Heap& heap) { static_cast<Worker&>(heap).runtime.reclaimer.request(); };
    }
    return worker;
}

void Runtime::startWorkers() {
    hasSpawned = true;
    resources.inheritedLimit = raiseDescriptorLimit();

    if (isDeterministic()) return;
    console.stopBlocking(*workers_[0]);
    size_t count = settings.workerCount;
    if (settings.followsCpuQuota && count > 1) count = std::min(count, coresByQuota("").value_or(count));
    while (workerCount_ < count) {
        Worker* worker = workers_[workerCount_] = addWorker();
        ++workerCount_;
        if (!startThread<&Worker::run>(worker->thread, worker)) exitOutOfMemory();
    }
    idlers.startMonitor();
}

void Runtime::releaseUnusedStacks() {
    stacks.releaseUnused();
    guestStacks.releaseUnused();
    mainStack_->releaseIfUnused();
}

void Runtime::run(Code main, void* argument) {
    // Under a limit on address space, a smaller stack is better than none.
    for (size_t size = affordableStack(MainStackBytes); !mainStack_; size /= 2) {
        if (size <= 2 * Stack::Reserve) exitOutOfMemory();
        mainStack_ = Stack::map(size, settings.interpret != nullptr, 0);
    }
    forgetMainTask();
    isEnding = isStopped = false;
    endedBy = {};
    mainTask = newTask(*workers_[0], main, static_cast<Object*>(argument));
    mainTask->stack = mainStack_;
    workers_[0]->schedule(mainTask, Turn::Next);
    workers_[0]->run();
    for (Worker* worker : workers().subspan(1)) pthread_join(worker->thread, nullptr);
    idlers.joinMonitor();
    if (!hasLeftTasks_) blocking.stop();
}

void Runtime::forEachLiveTask(auto visit) {
    for (Worker* worker : workers()) worker->liveLock.lock();
    for (Worker* worker : workers())
        for (Task* task = worker->live.first(); task && visit(task);) task = worker->live.after(task);
    for (Worker* worker : workers()) worker->liveLock.unlock();
}

void Runtime::windDown(Worker& worker, bool isMain) {
    bool isAnyLeft = false;
    bool isAnyStranded = false;
    forEachLiveTask([&](Task* task) {
        // Set under the locks, so that no task is born cancelled before its parent has been told.
        isEnding = true;
        if (endedBy.depth == StopRequest::Nobody) endedBy = {events.now(), 0};
        if (mayLeaveTasks_ && Confinement::hasBeenStranded(*task)) return isAnyStranded = true;
        isAnyLeft = true;
        if (isMain) Confinement::requestStop(worker, *task, endedBy);
        if (isMain) task->cancel(worker);
        for (Engine* level = task->engine; isMain && level; level = level->parent) level->setPaused(worker, false);
        return isMain;
    });
    if (isAnyLeft) return;
    if (isAnyStranded) hasLeftTasks_ = true;
    idlers.stop();
}

void Runtime::cancelAll(Task& caller, Engine& engine) {
    StopRequest request = stopRequestOf(caller);
    forEachLiveTask([&](Task* task) {
        // Set under the locks, so that no task is born cancelled before its parent has been told.
        if (!engine.isClosed.load(std::memory_order_relaxed)) engine.isClosed = true;
        engine.closedBy.merge(request);
        if (task == &caller || !engine.contains(task)) return true;
        Confinement::requestStop(caller.worker(), *task, request);
        task->cancel(caller.worker());
        for (Engine* level = task->engine; level != engine.parent; level = level->parent)
            level->setPaused(caller.worker(), false);
        return true;
    });
}

void Runtime::cancelAll(Task& caller, const Isolate& isolate, StopRequest request) {
    auto isInside = [&](const Task& task) {
        Guard guard(task.lock);
        return Isolate::encloses(&isolate, Confinement::homeOf(task));
    };
    forEachLiveTask([&](Task* task) {
        if (task == &caller || !task->isGuest || !isInside(*task)) return true;
        Confinement::requestStop(caller.worker(), *task, request);
        task->cancel(caller.worker());
        return true;
    });
}

/// The host may be waiting only for a guest that is stuck by itself, so guests trap first. Those that wait for another
/// task are the last of them, since they can go on once that has trapped.
bool Runtime::trapStuckGuests(Worker& worker) {
    Buffer<Task*> woken;
    for (bool includesJoins : {false, true}) {
        forEachLiveTask([&](Task* task) {
            Guard guard(task->lock);
            bool traps = isolateOf(*task) && (includesJoins || task->reason != WaitReason::Join);
            if (traps && task->claim(Interrupted, Task::Waiting::UntilTerminated)) woken.push(task);
            return true;
        });
        if (!woken.empty()) break;
    }
    for (Task* task : woken) worker.schedule(task, Turn::Last);
    return !woken.empty();
}

/// The main task traps, and all others are cancelled. Only cleanup code can go on after a trap; if that is what
/// waits, it alone is woken.
void Runtime::resolveDeadlock(Worker& worker) {
    if (foreground) {
        if (foreground->claim(Interrupted)) worker.schedule(foreground, Turn::Last);
        return;
    }
    if (!isEnding && trapStuckGuests(worker)) return;
    bool endsProgram = !isEnding && (!mainTask->isShielded || mainTask->waiting == Task::Waiting::Interruptibly);
    bool isResolved = false;
    Buffer<Task*> woken;
    forEachLiveTask([&](Task* task) {
        bool traps = !isResolved && (isEnding || task == mainTask);
        if (endsProgram && task != mainTask) {
            Guard guard(task->lock);
            task->addInterruption(Task::Cancellation);
        }
        if ((traps || endsProgram) &&
            task->claim(Interrupted, traps ? Task::Waiting::Yes : Task::Waiting::Interruptibly)) {
            task->isDeadlocked = true;
            isResolved |= traps;
            woken.push(task);
        }
        return true;
    });
    for (Task* task : woken) worker.schedule(task, Turn::Last);
}

void Runtime::noteDeadlocked(const Task& task) {
    Guard guard(stuckLock_);
    auto isSame = [&](const StuckTask& other) {
        return other.reason == task.reason && orderOf(other.site) == orderOf(task.trap->position);
    };
    if (StuckTask* known = std::ranges::find_if(stuck_, isSame); known != stuck_.end())
        ++known->count;
    else
        stuck_.push({task.reason, task.trap->position, 1});
}

void Runtime::reportStuckTasks() {
    static constexpr std::array Reasons{"for another task", "to send", "to receive", "in a select", "for a lock", ""};
    std::ranges::sort(stuck_, {}, [](const StuckTask& task) { return orderOf(task.site); });
    Buffer<char> text;
    for (auto [reason, site, count] : stuck_) {
        appendFormatted(text, count == 1 ? "%zu other task waits %s" : "%zu other tasks wait %s", count,
                        Reasons[static_cast<size_t>(reason)]);
        if (site) text.append(std::string_view(" at "));
        if (site) appendSite(text, *site);
        text.push('\n');
    }
    console.writeError({text.begin(), text.size()});
}

void Runtime::reportLeaks() {
    Buffer<char> lines;
    int64_t total = 0;
    for (size_t type = 0; type < program.typeCount; ++type) {
        int64_t live = 0;
        for (Worker* worker : workers()) live += worker->liveObjects()[type];
        if (live != 0) appendFormatted(lines, "  %" PRId64 " of %s\n", live, program.types[type].name);
        total += live;
    }
    Buffer<char> text;
    if (total != 0) appendFormatted(text, "leak: %" PRId64 " objects\n", total);
    text.append(lines);
    if (total != 0)
        text.append(std::string_view("a cycle that passes through a `Mutex` or a channel is not collected: "
                                     "make one of its links `Weak`, or empty it\n"));
    console.writeError({text.begin(), text.size()});
}

void Runtime::cleanUpAfterMain(Task* task) {
    CycleCollector::endMainTask(*task);
    states.release(task);
    // The `Drop` methods of the states may have made cycles.
    CycleCollector::endMainTask(*task);
}

int Runtime::runProgram() {
    // A reader that has gone away shows as an error of the write.
    std::signal(SIGPIPE, SIG_IGN);
    int32_t result = 0;
    mayLeaveTasks_ = true;
    run(
        [](Task* task, void* out) {
            Status status = task->run(task->runtime().program.entry, out);
            task->runtime().cleanUpAfterMain(task);
            return status;
        },
        &result);
    killOrphansOf(resources, nullptr);
    console.flush();
    if (mainTask->trap) report(*mainTask->trap);
    reportStuckTasks();
    if (settings.checksLeaks && !hasLeftTasks_) reportLeaks();
    console.flush();
    int status = mainTask->trap ? TrapExitStatus : result;
    // A stranded task's thread still uses the runtime and the program's code, so neither may be freed.
    if (hasLeftTasks_) {
        std::fflush(nullptr);
        _exit(status);
    }
    return status;
}

void jade_askCompiler(Task* task, uint64_t questionType, const char* question, uint64_t answerType, char* answer) {
    task->runtime().settings.askCompiler(task, questionType, question, answerType, answer);
}

int jade_main(const ProgramInfo* program, int argumentCount, char** arguments) {
    repairInheritedState();
    auto own = std::span(arguments, argumentCount).subspan(argumentCount > 0 ? 1 : 0);
    return Runtime(*program, Settings::fromEnvironment(program->isRelease != 0, own)).runProgram();
}

} // namespace jade::rt

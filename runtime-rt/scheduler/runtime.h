#pragma once

#include "runtime-rt/io/blocking_pool.h"
#include "runtime-rt/io/console.h"
#include "runtime-rt/io/event_loop.h"
#include "runtime-rt/io/keys.h"
#include "runtime-rt/io/resources.h"
#include "runtime-rt/scheduler/idlers.h"
#include "runtime-rt/scheduler/reclaimer.h"
#include "runtime-rt/scheduler/worker.h"

#include "runtime-rt/jme/isolate.h"
#include "runtime-rt/jme/states.h"
#include <optional>

namespace jade::rt {

constexpr int TrapExitStatus = 101;

struct Settings {
    size_t workerCount = 1;
    /// It starts fewer workers if the CPU quota of the process's cgroup is less.
    bool followsCpuQuota = false;
    /// Meta code leaves this off, since the compiler forks and must have no thread then.
    bool reclaimsMemory = false;
    /// With a seed, there is one worker, the order of tasks follows from the seed, and time is virtual.
    std::optional<uint64_t> seed;
    bool checksLeaks = false;
    /// Under `--watch`, the descriptor of the connection to the `ListenerKeeper`.
    std::optional<uint64_t> listenerKeeper;
    /// Whether its root handlers work. Code that runs while compiling gets no root key.
    bool hasRootKey = false;
    std::span<char* const> arguments;
    /// For a program that is bytecode: how to run it, and what that needs.
    Status (*interpret)(Task* task, Code code, void* argument) = nullptr;
    void* interpreter = nullptr;
    /// For meta code.
    void (*askCompiler)(Task* task, uint64_t questionType, const char* question, uint64_t answerType,
                        char* answer) = nullptr;

    /// By `JADE_WORKERS`, `JADE_SEED` and `JADE_LEAK_CHECK`. Ends the process if one makes no sense.
    static Settings fromEnvironment(bool isRelease, std::span<char* const> arguments);
};

/// One run of a program. The compiler makes its own to compute constants, so nothing here is global.
struct Runtime {
    Runtime(const ProgramInfo& program, Settings settings);
    Runtime(const Runtime&) = delete;
    Runtime& operator=(const Runtime&) = delete;
    ~Runtime();

    const ProgramInfo& program;
    const Settings settings;
    /// A program starts no thread before its second task.
    bool hasSpawned = false;
    /// The main task has finished, and the others are being cancelled.
    std::atomic<bool> isEnding = false;
    /// When that began. It changes with all lists of live tasks locked.
    StopRequest endedBy;
    std::atomic<bool> isStopped = false;
    Task* mainTask = nullptr;
    /// In the REPL, the task of the current input. A deadlock ends only that.
    Task* foreground = nullptr;
    /// In the REPL, between two inputs: the collector for the cycles that the variables hold.
    CycleCollector* cyclesAtPrompt = nullptr;

    Console console;
    StackPool stacks{1};
    /// For the tasks of isolated contexts, which so take none of the others. The lower half is for the host's handlers.
    StackPool guestStacks{2};
    Idlers idlers{*this};
    EventLoop events{*this};
    BlockingPool blocking;
    Reclaimer reclaimer{*this};
    Resources resources;
    const Keys keys = Keys::random();
    SpinLock weakLock;
    HandleTable weakHandles;
    /// Those of the default root context.
    States states;
    std::atomic<bool> hasContexts = false;
    std::atomic<uint64_t> identityCount = 0;
    /// The locks that a request has found poisoned, and that still are.
    std::atomic<int64_t> poisonedLocksInUse = 0;

    bool isDeterministic() const { return settings.seed.has_value(); }
    std::span<Worker* const> workers() const {
        return {workers_.begin(), workerCount_.load(std::memory_order_acquire)};
    }

    // runtime.cpp
    /// Runs native code as the main task, until all tasks have finished. With one worker, it can be called again.
    void run(Code main, void* argument);
    /// Runs the program, reports how it ended, and gives its exit status.
    int runProgram();
    /// Drops what the main task leaves behind: its garbage cycles, and the states of the root context.
    void cleanUpAfterMain(Task* task);
    void startWorkers();
    /// From any thread.
    void releaseUnusedStacks();
    /// Called for each task that has finished once the main one has, that one included.
    void windDown(Worker& worker, bool isMain);
    /// Those of an engine and of the engines below it, and any that are started there later.
    void cancelAll(Task& caller, Engine& engine);
    /// Those that an isolated context and the ones in it have now.
    void cancelAll(Task& caller, const Isolate& isolate, StopRequest request);
    void resolveDeadlock(Worker& worker);
    /// A deadlocked task has unwound, and so knows where it waited.
    void noteDeadlocked(const Task& task);

    // traps.cpp
    void report(const TrapRecord& trap);
    void reportStoredWhileDying(const char* type);
    [[noreturn]] void exitOutOfMemory();

private:
    struct StuckTask {
        WaitReason reason;
        const Site* site;
        size_t count;
    };

    Worker* addWorker();
    void forgetMainTask();
    /// With all lists of live tasks locked.
    void forEachLiveTask(auto visit);
    /// Whether there were any.
    bool trapStuckGuests(Worker& worker);
    void reportStuckTasks();
    void reportLeaks();

    uint64_t seed_;
    Buffer<Worker*> workers_;
    std::atomic<size_t> workerCount_ = 0;
    Stack* mainStack_ = nullptr;
    /// Whether the process ends with this run, which so need not wait for stranded tasks; and whether it has left any.
    bool mayLeaveTasks_ = false;
    std::atomic<bool> hasLeftTasks_ = false;
    SpinLock stuckLock_;
    Buffer<StuckTask> stuck_;
};

/// Appends to a message that will be written in one piece.
[[gnu::format(printf, 2, 3)]] void appendFormatted(Buffer<char>& text, const char* format, ...);

/// As `file:line:column`.
void appendSite(Buffer<char>& text, const Site& site);

/// A task that has not been scheduled yet, in the context of its spawner. In tasks.cpp.
Task* newTask(Worker& worker, Code code, Object* argument, Engine* engine = nullptr, Task* spawner = nullptr);

} // namespace jade::rt

#pragma once

#include "runtime-rt/jme/heap.h"
#include "runtime-rt/jme/relocation.h"
#include "runtime-rt/scheduler/ready_tasks.h"
#include "runtime-rt/scheduler/stacks.h"
#include "runtime-rt/threads.h"

namespace jade::rt {

/// A thread that runs tasks, and steals them from the others when it has none.
class Worker : public Heap {
public:
    Worker(Runtime& runtime, uint16_t index, uint64_t seed);

    Runtime& runtime;
    const TypeInfo* const types;
    /// Set when the program's code is bytecode.
    Status (*const interpret)(Task* task, Code code, void* argument);
    const uint16_t index;
    pthread_t thread{};
    uint64_t seedState;
    /// The objects whose parts `jade_share` has still to visit.
    Buffer<Object*> toShare;
    bool isSharing = false;
    Relocation relocation;
    /// The trap that an instruction of the interpreter is about to raise.
    struct {
        Trap kind;
        uint64_t first;
        uint64_t second;
    } raised{};

    /// The tasks that were started here and have not finished.
    SpinLock liveLock;
    Ring<Task> live;

    /// Until the program has ended.
    void run();
    /// From any thread.
    void schedule(Task* task, Turn turn);
    bool hasWork() const { return queued_.load() > 0; }
    /// By the monitor, once for each time slice.
    void tick();

    /// What the `Reclaimer` can ask of a worker, since no other thread may touch its cells.
    enum Chore : uint8_t { CollectCells = 1, ReleaseReserves = 2, TrimPages = 4 };
    /// From any thread. The worker does it within a time slice, or when it is next woken.
    void ask(Chore chore) { chores_ |= chore; }
    /// Does the chores that have been asked for.
    void tidy(bool isIdle);

    /// Why a task gives its worker back.
    enum class Leave : uint8_t { Park, Yield, Finish };
    void switchFrom(Task* task, Leave why) {
        leave_ = why;
        fiber_.enter();
        jade_switch(&task->stackPointer, stackPointer_, nullptr);
        task->worker().hasSwitched();
    }
    /// By the task that it has begun to run, or resumed.
    void hasSwitched() { Fiber::arrive(fiber_); }
    /// Counts one check of the running task, and says whether its turn is over.
    bool isTurnOver(const Task* task);
    bool isSliceOver() const { return isSliceOver_.load(); }

    /// Memory for the runtime's own use. It follows the header.
    Object* allocateOwn(size_t size);
    uint64_t random();

private:
    Task* findTask();
    Task* takeOwn();
    Task* takeAtRandom();
    /// Gives one of the victim's tasks, or null, and queues some more here.
    Task* stealFrom(Worker& victim, bool takesNext);
    void relieveAnother();
    void releaseReserves();
    Task* search();
    void execute(Task* task);
    void beginSlice(const Task* task);

    char* stackPointer_ = nullptr;
    [[no_unique_address]] Fiber fiber_;
    Leave leave_ = Leave::Park;
    Buffer<Stack*> spareStacks_;
    Buffer<Stack*> spareGuestStacks_;
    uint64_t randomState_;
    int64_t slicesLeft_ = 0;
    int64_t reductionsLeft_ = 0;
    /// What `ticks_` was when it last looked.
    uint32_t seenTicks_ = 0;

    /// Guards `ready_`.
    alignas(64) SpinLock queueLock_;
    ReadyTasks ready_;
    /// These are for other threads to read. Each has one writer at a time.
    std::atomic<size_t> queued_ = 0;
    std::atomic<uint32_t> turns_ = 0;
    std::atomic<Stack*> stack_ = nullptr;
    std::atomic<bool> isSliceOver_ = false;
    /// How often the monitor has ticked: in all, and since the running task has begun its turn.
    std::atomic<uint32_t> ticks_ = 0;
    std::atomic<uint32_t> ticksInTurn_ = 0;
    std::atomic<uint8_t> chores_ = 0;
    /// The monitor's own.
    uint32_t turnsAtTick_ = 0;
};

inline Worker& Task::worker() const { return *static_cast<Worker*>(freeCells); }
inline Runtime& Task::runtime() const { return worker().runtime; }
inline Status Task::run(Code function, void* parameter) {
    return worker().interpret ? worker().interpret(this, function, parameter) : function(this, parameter);
}

/// What a task's stack begins with, and what its worker does when it has finished. In tasks.cpp.
char* firstContextOf(Task* task);
void retire(Worker& worker, Task* task);

} // namespace jade::rt

#include "runtime-rt/scheduler/engine.h"
#include "runtime-rt/scheduler/isolation.h"
#include "runtime-rt/scheduler/runtime.h"

#include "support/check.h"

namespace jade::rt {
namespace {

/// A worker looks at timers and I/O after each tick of the monitor, and once in so many turns.
constexpr uint32_t TurnsBetweenPolls = 61;
/// A turn that lasts so many ticks is held up where it cannot be preempted, as in a call of C.
constexpr uint32_t TicksOfStuckTurn = 4;
/// How long a worker without work looks for some before it sleeps, and how long it leaves another's next task alone.
constexpr int SearchRounds = 10;
constexpr int64_t RoundNanoseconds = 5000;

} // namespace

Worker::Worker(Runtime& runtime, uint16_t index, uint64_t seed)
    : runtime(runtime), types(runtime.program.types), interpret(runtime.settings.interpret), index(index),
      seedState(seed + (uint64_t{index} << 48)), randomState_(seed + index) {}

uint64_t Worker::random() {
    // Knuth's multiplier for MMIX. The upper half is the good one.
    randomState_ = randomState_ * 6364136223846793005 + 1442695040888963407;
    return randomState_ >> 33;
}

Object* Worker::allocateOwn(size_t size) {
    Object* memory = allocate(sizeof(Object) + size, runtime.program.typeCount);
    if (!memory) runtime.exitOutOfMemory();
    return memory;
}

void Worker::run() {
    fiber_.adoptCurrent();
    while (Task* task = findTask()) execute(task);
}

void Worker::schedule(Task* task, Turn turn) {
    {
        Guard guard(queueLock_);
        ready_.add(task, turn);
        // Sequentially consistent: either a worker that is going idle sees this, or `notify` sees that worker.
        ++queued_;
    }
    runtime.idlers.notify();
}

Task* Worker::findTask() {
    while (!runtime.isStopped.load(std::memory_order_relaxed)) {
        if (Task* task = runtime.isDeterministic() ? takeAtRandom() : takeOwn()) return task;
        if (Task* task = search()) return task;
        runtime.idlers.wait(*this);
    }
    return nullptr;
}

Task* Worker::takeOwn() {
    uint32_t turn = turns_.load(std::memory_order_relaxed) + 1;
    turns_.store(turn, std::memory_order_relaxed);
    uint32_t ticks = ticks_.load(std::memory_order_relaxed);
    bool hasTicked = ticks != seenTicks_;
    if (hasTicked || turn % TurnsBetweenPolls == 0) runtime.events.poll(*this);
    if (hasTicked) [[unlikely]] {
        seenTicks_ = ticks;
        relieveAnother();
        tidy(false);
    }
    if (queued_.load(std::memory_order_relaxed) == 0) return nullptr;

    Guard guard(queueLock_);
    Task* task = ready_.take(ticks);
    if (task) queued_.store(queued_.load(std::memory_order_relaxed) - 1, std::memory_order_relaxed);
    return task;
}

Task* Worker::takeAtRandom() {
    runtime.events.advanceVirtualTime(*this);
    if (!hasWork()) return nullptr;
    --queued_;
    return ready_.takeAny(random());
}

Task* Worker::stealFrom(Worker& victim, bool takesNext) {
    std::array<ReadyTasks::Stolen, 32> loot{};
    size_t count = 0;
    {
        Guard guard(victim.queueLock_);
        count = victim.ready_.steal(loot, takesNext);
        size_t queued = victim.queued_.load(std::memory_order_relaxed);
        JADE_CHECK(count <= queued, "a worker has counted each task that it has queued");
        victim.queued_.store(queued - count, std::memory_order_relaxed);
    }
    for (size_t position = 1; position < count; ++position) schedule(loot[position].task, loot[position].turn);
    return loot[0].task;
}

/// Only idle workers search. Without this, tasks would wait behind a long queue or a stuck turn while all are busy.
void Worker::relieveAnother() {
    std::span<Worker* const> workers = runtime.workers();
    Worker& other = *workers[(index + seenTicks_) % workers.size()];
    if (&other == this || !hasWork()) return;
    bool isStuck = other.ticksInTurn_.load(std::memory_order_relaxed) >= TicksOfStuckTurn;
    if (!isStuck && other.queued_.load(std::memory_order_relaxed) <= 2 * queued_.load(std::memory_order_relaxed) + 2)
        return;
    if (Task* task = stealFrom(other, isStuck)) schedule(task, Turn::Last);
}

Task* Worker::search() {
    std::span<Worker* const> workers = runtime.workers();
    if (workers.size() == 1 || !runtime.idlers.beginSearch(workers.size())) return nullptr;
    Task* found = nullptr;
    Worker* watched = nullptr;
    uint32_t watchedTurns = 0;
    for (int round = 0; round < SearchRounds && !found && !hasWork(); ++round) {
        size_t first = random();
        for (size_t step = 0; step < workers.size() && !found; ++step) {
            Worker* victim = workers[(first + step) % workers.size()];
            if (!victim->hasWork()) continue;
            // Its next task is taken only if it has not got round to that for a whole round.
            uint32_t turns = victim->turns_.load(std::memory_order_relaxed);
            bool isStuck = victim == watched && turns == watchedTurns;
            if (isStuck || victim->queued_.load(std::memory_order_relaxed) > 1) found = stealFrom(*victim, isStuck);
            if (!watched || watched == victim || !watched->hasWork()) {
                watched = victim;
                watchedTurns = turns;
            }
        }
        if (!found && !watched) break;
        for (int64_t until = systemTime(CLOCK_MONOTONIC) + RoundNanoseconds;
             !found && systemTime(CLOCK_MONOTONIC) < until;) {
        }
    }
    runtime.idlers.endSearch(found != nullptr);
    return found;
}

void Worker::beginSlice(const Task* task) {
    const EngineRuntimeConfig& config = task->engine ? task->engine->config : DefaultEngine;
    reductionsLeft_ =
        runtime.isDeterministic() ? static_cast<int64_t>(random() % config.reductionLimit) + 1 : config.reductionLimit;
    // Without a clock to end it, a slice is over from the start.
    isSliceOver_.store(runtime.isDeterministic(), std::memory_order_relaxed);
}

bool Worker::isTurnOver(const Task* task) {
    if (!isSliceOver() || --reductionsLeft_ > 0) return false;
    beginSlice(task);
    return --slicesLeft_ == 0;
}

void Worker::tick() {
    uint32_t turns = turns_.load(std::memory_order_relaxed);
    Stack* stack = stack_.load(std::memory_order_acquire);
    ticks_.store(ticks_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    bool isSameTurn = std::exchange(turnsAtTick_, turns) == turns && stack;
    ticksInTurn_.store(isSameTurn ? ticksInTurn_.load(std::memory_order_relaxed) + 1 : 0, std::memory_order_relaxed);
    if (!isSameTurn) return;
    isSliceOver_ = true;
    stack->alertOccupant();
}

void Worker::tidy(bool isIdle) {
    // A busy worker collects its cells by itself when it needs more, so only a sweep holds it up.
    if ((chores_.load(std::memory_order_relaxed) & (isIdle ? UINT8_MAX : ReleaseReserves | TrimPages)) == 0) return;
    uint8_t chores = chores_.exchange(0);
    // A worker that has nothing to do is in no need of the many pages that others have emptied for it.
    if (collectGivenBack() && isIdle) releaseEmptyPages();
    if ((chores & ReleaseReserves) != 0) releaseReserves();
    if ((chores & (ReleaseReserves | TrimPages)) == 0) return;
    // Between two steps, any task goes first.
    while (trimSparsePages()) {
        if (isIdle) runtime.events.poll(*this);
        if (!isIdle || hasWork() || runtime.isStopped) return ask(TrimPages);
    }
}

void Worker::releaseReserves() {
    releaseFreeCells();
    toShare = {};
    if (index > 0) runtime.reclaimer.trimOwnArena();
    Guard guard(queueLock_);
    ready_.shrink();
}

void Worker::execute(Task* task) {
    leave_ = Leave::Park;
    Engine* engine = task->engine;
    if (engine && task->isGuest && task->confinement->passesEngine(*task)) [[unlikely]] {
        if (std::exchange(task->isAdmitted, false)) engine->leave(*this);
        engine = nullptr;
    }
    if (engine && !engine->admit(*this, task)) return;
    StackPool& pool = task->isGuest ? runtime.guestStacks : runtime.stacks;
    Buffer<Stack*>& spare = task->isGuest ? spareGuestStacks_ : spareStacks_;
    if (!task->stack) task->stack = pool.assign(spare, interpret != nullptr);
    Stack* stack = task->stack;
    // A task that is turned away may run elsewhere at once, and end.
    if (engine) ++engine->holders;
    bool hasStack = stack->occupy(task, *this);
    if (engine && !hasStack) engine->leave(*this);
    Engine::release(engine);
    if (!hasStack) return;

    char* context = task->frames ? task->stackPointer : firstContextOf(task);
    task->freeCells = this;
    slicesLeft_ = engine ? engine->config.weight : DefaultEngine.weight;
    beginSlice(task);
    task->resetLimit();
    stack_.store(stack, std::memory_order_release);
    task->fiber.enter();
    jade_switch(&stackPointer_, context, task);
    Fiber::arrive(task->fiber);
    if (leave_ == Leave::Finish) Fiber::forget({task->stackPointer, stack->top()});
    stack_.store(nullptr, std::memory_order_relaxed);

    // Once the stack is vacated, a task that has parked may already be running elsewhere.
    if (engine && leave_ == Leave::Yield && engine->isLimited())
        task->isAdmitted = true;
    else if (engine)
        engine->leave(*this);
    if (stack->vacate(*this, leave_ == Leave::Finish)) pool.recycle(stack, spare);
    if (leave_ == Leave::Finish) retire(*this, task);
    if (leave_ != Leave::Yield) return;
    // Those whose time has come go first.
    runtime.events.poll(*this);
    if (hasWork() || runtime.isDeterministic()) return schedule(task, Turn::AfterSlice);
    Guard guard(queueLock_);
    ready_.add(task, Turn::AfterSlice);
    ++queued_;
}

} // namespace jade::rt

#include "runtime-rt/scheduler/engine.h"
#include "runtime-rt/scheduler/runtime.h"

namespace jade::rt {
namespace {

/// Once in so many turns, a worker looks at timers and I/O, and serves the task that has waited longest.
constexpr uint32_t TurnsBetweenFairOnes = 61;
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
        if (turn == Turn::Next) std::swap(task, next_);
        if (task) (turn == Turn::Last ? last_ : soon_).push(task);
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
    bool isFair = turn % TurnsBetweenFairOnes == 0 || leave_ == Leave::Yield;
    if (isFair) runtime.events.poll(*this);
    if (queued_.load(std::memory_order_relaxed) == 0) return nullptr;

    Guard guard(queueLock_);
    // A task that has had its slice lets all others go first. Otherwise the two queues take turns.
    Task* task = !isFair                                           ? nullptr
                 : ++fairTurns_ % 2 == 0 && leave_ != Leave::Yield ? last_.takeOldest()
                                                                   : soon_.takeOldest();
    if (!task && isFair && fairTurns_ % 2 == 0) task = last_.takeOldest();
    if (!task) task = std::exchange(next_, nullptr);
    if (!task) task = soon_.takeNewest();
    if (!task) task = last_.takeOldest();
    if (task) queued_.store(queued_.load(std::memory_order_relaxed) - 1, std::memory_order_relaxed);
    return task;
}

Task* Worker::takeAtRandom() {
    runtime.events.advanceVirtualTime(*this);
    if (next_) last_.push(std::exchange(next_, nullptr));
    while (Task* task = soon_.takeOldest()) last_.push(task);
    if (last_.empty()) return nullptr;
    --queued_;
    std::swap(last_[random() % last_.size()], last_[0]);
    return last_.takeOldest();
}

Task* Worker::stealFrom(Worker& victim, bool takesNext) {
    std::array<Task*, 32> loot{};
    size_t count = 0;
    {
        Guard guard(victim.queueLock_);
        // One of the oldest new tasks is likely to be a large share of the work by itself.
        size_t half = std::min((victim.last_.size() + 1) / 2, loot.size());
        while (count < half) loot[count++] = victim.last_.takeOldest();
        half = std::min(victim.soon_.size() / 64 + 1, loot.size());
        while (count < half && !victim.soon_.empty()) loot[count++] = victim.soon_.takeOldest();
        if (count == 0 && takesNext && victim.next_) loot[count++] = std::exchange(victim.next_, nullptr);
        victim.queued_.store(victim.queued_.load(std::memory_order_relaxed) - count, std::memory_order_relaxed);
    }
    for (size_t position = 1; position < count; ++position) schedule(loot[position], Turn::Last);
    return loot[0];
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
    if (std::exchange(turnsAtTick_, turns) != turns || !stack) return;
    isSliceOver_ = true;
    stack->alertOccupant();
}

void Worker::execute(Task* task) {
    leave_ = Leave::Park;
    Engine* engine = task->engine;
    if (engine && !engine->admit(*this, task)) return;
    if (!task->stack) task->stack = runtime.stacks.assign(spareStacks_, interpret != nullptr);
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
    if (stack->vacate(*this, leave_ == Leave::Finish)) runtime.stacks.recycle(stack, spareStacks_);
    if (leave_ == Leave::Finish) retire(*this, task);
    if (leave_ != Leave::Yield) return;
    // Those whose time has come go first.
    runtime.events.poll(*this);
    if (hasWork() || runtime.isDeterministic()) return schedule(task, Turn::Last);
    Guard guard(queueLock_);
    last_.push(task);
    ++queued_;
}

} // namespace jade::rt

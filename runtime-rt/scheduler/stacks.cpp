#include "runtime-rt/scheduler/stacks.h"

#include "runtime-rt/address_space.h"
#include "runtime-rt/jme/contexts.h"
#include "runtime-rt/scheduler/isolation.h"
#include "runtime-rt/scheduler/runtime.h"

#include "support/check.h"
#include <sys/mman.h>
#include <unistd.h>

namespace jade::rt {
namespace {

constexpr size_t TaskStackBytes = size_t{64} << 20;
constexpr size_t MostStacks = 256;
constexpr size_t SparePerWorker = 16;

/// Who pays for the copy of a task's frames. It is the same when they are copied back, since the task has not run.
Context* stackMeterOf(const Task* task) { return task->confinement ? task->confinement->stack.meter : nullptr; }

} // namespace

Stack* Stack::map(size_t size, bool isInterpreted, size_t stagger) {
    size_t total = isInterpreted ? 2 * size : size;
    void* memory =
        mmap(nullptr, total, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    // A huge page would make the first touch cost two megabytes.
    madvise(memory, total, MADV_NOHUGEPAGE);
    return create<Stack>(std::span(static_cast<char*>(memory), total), size, stagger);
}

Stack::~Stack() { munmap(bytes_.data(), bytes_.size()); }

std::array<std::span<char>, 2> Stack::framesOf(const Task* task) const {
    return {{{task->stackPointer, top()}, {task->frames, framesTop()}}};
}

bool Stack::occupy(Task* task, Worker& worker) {
    Task* evicted = nullptr;
    {
        Guard guard(lock_);
        if (std::exchange(isRunning_, true)) {
            turnedAway_.push(task);
            return false;
        }
        evicted = std::exchange(resident_, task);
    }
    if (evicted == task) return true;
    if (evicted) {
        JADE_CHECK(evicted->stack == this, "a task's frames lie only in its own stack");
        auto [machine, interpreter] = framesOf(evicted);
        Fiber::forget(machine);
        evicted->saved = worker.allocateOwn(machine.size() + interpreter.size());
        if (Context* meter = stackMeterOf(evicted)) meter->add(machine.size() + interpreter.size());
        std::ranges::copy(interpreter, std::ranges::copy(machine, reinterpret_cast<char*>(evicted->saved + 1)).out);
    }
    // A task that has never run has no frames yet.
    if (!task->frames) return true;
    const char* saved = reinterpret_cast<char*>(task->saved + 1);
    for (std::span<char> part : framesOf(task)) saved = std::ranges::copy_n(saved, std::ssize(part), part.data()).in;
    if (Context* meter = stackMeterOf(task)) meter->credit(saved - reinterpret_cast<char*>(task->saved + 1));
    worker.free(task->saved);
    return true;
}

bool Stack::vacate(Worker& worker, bool hasFinished) {
    if (hasFinished && isDeep) madvise(bytes_.data(), bytes_.size(), MADV_DONTNEED);
    isDeep &= !hasFinished;
    Guard guard(lock_);
    isRunning_ = false;
    hasJustRun_ = isTouched_ = true;
    while (!turnedAway_.empty()) worker.schedule(turnedAway_.pop(), Turn::Soon);
    if (!hasFinished) return false;
    resident_ = nullptr;
    return --users_ == 0 && !std::exchange(isListedAsFree_, true);
}

void Stack::alertOccupant() {
    Guard guard(lock_);
    if (isRunning_) resident_->alert();
}

void Stack::releaseIfUnused() {
    Guard guard(lock_);
    if (isRunning_ || std::exchange(hasJustRun_, false) || !std::exchange(isTouched_, false)) return;
    releaseBelow(resident_ ? resident_->frames : framesTop(), resident_ ? resident_->stackPointer : top());
}

void Stack::releaseBelow(const char* frames, const char* machineFrames) {
    auto release = [](char* bottom, const char* lowestUsed) {
        auto page = static_cast<size_t>(getpagesize());
        madvise(bottom, static_cast<size_t>(lowestUsed - bottom) / page * page, MADV_DONTNEED);
    };
    bool isInterpreted = bytes_.size() > size_;
    if (isInterpreted) release(bytes_.data(), frames);
    release(bytes_.data() + (isInterpreted ? size_ : 0), machineFrames);
}

bool Stack::hasOneUser() {
    Guard guard(lock_);
    return users_ == 1;
}

void StackPool::releaseUnused() {
    Buffer<Stack*> stacks;
    lock_.lock();
    stacks.append(all_);
    lock_.unlock();
    for (Stack* stack : stacks) stack->releaseIfUnused();
}

StackPool::~StackPool() {
    for (Stack* stack : all_) dispose(stack);
}

Stack* StackPool::addOrShare(bool isInterpreted) {
    // Together they take at most a quarter of the address space, since the heap needs it more.
    size_t reserved = all_.size() * TaskStackBytes * scale_ * (isInterpreted ? 2 : 1);
    bool mayAdd = all_.size() < MostStacks && reserved < addressSpace() / 4 / scale_;
    // Tops at different offsets in their pages do not all compete for the same cache sets.
    Stack* stack =
        mayAdd ? Stack::map(scale_ * affordableStack(TaskStackBytes), isInterpreted, all_.size() % 8 * 256) : nullptr;
    if (stack) all_.push(stack);
    if (all_.empty()) exitOutOfMemory();
    return stack ? stack : all_[nextShared_++ % all_.size()];
}

Stack* StackPool::assign(Buffer<Stack*>& spare, bool isInterpreted) {
    Stack* stack = spare.empty() ? nullptr : spare.pop();
    bool wasListed = true;
    if (!stack) {
        Guard guard(lock_);
        wasListed = !free_.empty();
        stack = wasListed ? free_.pop() : addOrShare(isInterpreted);
    }
    Guard guard(stack->lock_);
    ++stack->users_;
    stack->isListedAsFree_ &= !wasListed;
    return stack;
}

void StackPool::recycle(Stack* stack, Buffer<Stack*>& spare) {
    if (spare.size() < SparePerWorker) return spare.push(stack);
    Guard guard(lock_);
    free_.push(stack);
}

} // namespace jade::rt

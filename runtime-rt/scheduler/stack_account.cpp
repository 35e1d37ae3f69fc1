#include "runtime-rt/scheduler/stack_account.h"

#include "runtime-rt/jme/contexts.h"
#include "runtime-rt/scheduler/runtime.h"

namespace jade::rt {
namespace {

constexpr size_t LeastBytesForDrop = size_t{256} << 10;

char* machineFrame() { return static_cast<char*>(__builtin_frame_address(0)); }

/// The lower end of the frames that the stack limit is about.
uintptr_t lowestFrameOf(const Task& task) {
    return reinterpret_cast<uintptr_t>(task.worker().interpret ? task.frames : machineFrame());
}

} // namespace

void StackAccount::begin(Task& task, bool isGuests, bool isForDrop) {
    if (!isGuests) return;
    top_ = lowestFrameOf(task);
    // A guest's stack is twice as large as another, so three sevenths are as deep as any task can go. However many
    // guests call each other, the last quarter is the host's.
    uintptr_t bottom = task.stack->deepLimit();
    uintptr_t hostsPart = (reinterpret_cast<uintptr_t>(task.stack->framesTop()) - bottom) / 4;
    floor_ = std::max(top_ - (std::max(top_, bottom) - bottom) / 7 * 3, bottom + hostsPart);
    if (isForDrop) floor_ = std::min(floor_, std::max(top_ - LeastBytesForDrop, bottom));
}

void StackAccount::payForFirstPages(Task& task) {
    if (meter) cover(task, StepBytes);
}

void StackAccount::end(Task& task) {
    if (paidBytes_ == 0) return;
    trim(task);
    meter->credit(std::exchange(paidBytes_, 0));
}

uintptr_t StackAccount::limit(const Task& task) const {
    if (floor_ == 0) return task.stack->limit(task.isShielded);
    // Cleanup code has room even after an overflow.
    uintptr_t floor = floor_ - (task.isShielded ? Stack::Reserve / 2 : 0);
    return std::max(floor, meter ? top_ - coveredBytes_ : task.stack->limit(task.isShielded));
}

void StackAccount::extendTo(Task& task, uintptr_t frame) {
    if (meter && frame < top_ - coveredBytes_) cover(task, (top_ - frame) / StepBytes * StepBytes + StepBytes);
}

void StackAccount::cover(Task& task, size_t bytes) {
    coveredBytes_ = bytes;
    // The interpreter's calls through the runtime use the machine's stack as well.
    size_t price = bytes + (task.worker().interpret ? static_cast<size_t>(task.stack->top() - machineFrame()) : 0);
    size_t paid = std::exchange(paidBytes_, price);
    if (price > paid)
        meter->charge(task, price - paid, false);
    else
        meter->credit(paid - price, false);
    // The account holds its meter once, from its first payment on.
    if (price > paid && paid > 0) Context::release(meter);
}

bool StackAccount::trimIfShallow(Task& task) {
    size_t usedBytes = top_ - std::min(top_, lowestFrameOf(task));
    if (coveredBytes_ <= usedBytes + SlackBytes) return false;
    // The step that stays is for the calls that do the releasing.
    task.stack->releaseBelow(task.frames, machineFrame() - StepBytes);
    cover(task, usedBytes / StepBytes * StepBytes + 2 * StepBytes);
    task.alert();
    return true;
}

} // namespace jade::rt

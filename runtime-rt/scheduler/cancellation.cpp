// Where a cancelled task unwinds.
//
// The rule: an operation that has taken effect gives its result. A wait keeps it by itself, since whoever claims the
// task decides how the wait ends. But on its way back to the caller, the result passes stack checks and loop polls,
// which are there to stop a busy task. So these let a task through that is only returning:
//
// - A stack check stands in every function that might be recursive. It unwinds only after so many calls that the task
//   must be at work.
// - A loop polls after its last round too. The first few polls after an operation are passed, and if the loop does go
//   on, its next operation is refused before it takes effect.
// - Library code whose way back is longer, such as decoding a reply, limits the points of cancellation.

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/scheduler/runtime.h"

#include "support/check.h"

namespace jade::rt {
namespace {

constexpr uint8_t MostPassedCalls = 255;
/// An operation that begins before this many calls have passed has the others for its way back.
constexpr uint8_t MostCallsBeforeOperation = 127;

} // namespace

bool Task::unwindsAtCheck(bool isLoop) {
    bool hasSpareRound = isLoop && cancellation.spareRounds > 0;
    if (hasSpareRound) --cancellation.spareRounds;
    if (!isCancelledAtChecks()) return false;
    if (isLoop) {
        cancellation.hasPassedLoop = true;
        return !hasSpareRound;
    }
    if (cancellation.passedCalls == MostPassedCalls) return true;
    ++cancellation.passedCalls;
    return false;
}

bool Task::refusesOperations() const {
    return isCancellable() && (cancellation.hasPassedLoop || cancellation.passedCalls > MostCallsBeforeOperation);
}

int64_t jade_limitCancellation(Task* task, int64_t points) {
    CancellationPoints former = task->cancellation.points;
    task->cancellation.points = std::max(former, static_cast<CancellationPoints>(points));
    return static_cast<int64_t>(former);
}

void jade_restoreCancellation(Task* task, int64_t points) {
    auto former = static_cast<CancellationPoints>(points);
    JADE_CHECK(former <= task->cancellation.points, "limits on cancellation end in the reverse of their order");
    task->cancellation.points = former;
    if (task->isCancelled()) task->resetLimit();
}

int64_t jade_checkCancellation(Task* task) { return task->mustUnwind() ? Interrupted : 0; }

int64_t jade_beginOperation(Task* task) { return task->beginOperation() ? 0 : Interrupted; }

int64_t jade_checkCutShort(Task* task) { return task->cancellation.isCutShort && task->mustUnwind() ? Interrupted : 0; }

} // namespace jade::rt

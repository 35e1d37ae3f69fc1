// An isolated context as a whole: its end, and its shares of what the process has only once.

#include "runtime-rt/jme/isolate.h"

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/jme/contexts.h"
#include "runtime-rt/scheduler/isolation.h"
#include "runtime-rt/scheduler/runtime.h"

#include "support/check.h"
#include <sys/resource.h>

namespace jade::rt {
namespace {

constexpr int64_t MostBlockingCalls = 32;

bool holdIfAlive(Context& context) {
    int64_t holders = context.holders;
    while (holders > 0 && !context.holders.compare_exchange_weak(holders, holders + 1)) {
    }
    return holders > 0;
}

} // namespace

bool Isolate::encloses(const Isolate* around, const Isolate* inner) {
    while (depthOf(inner) > depthOf(around)) inner = inner->outer;
    return inner == around;
}

Isolate& Isolate::atDepth(uint32_t wanted) {
    Isolate* level = this;
    while (level->depth > wanted) level = level->outer;
    return *level;
}

StopRequest Isolate::addTask() {
    StopRequest ending;
    for (Isolate* level = this; level; level = level->outer) {
        Guard guard(level->lock_);
        ++level->taskCount_;
        ending.merge(level->endedBy_);
    }
    return ending;
}

void Isolate::removeTask(Worker& worker) {
    for (Isolate* level = this; level; level = level->outer) {
        Guard guard(level->lock_);
        if (--level->taskCount_ == 0) wakeAll(worker, level->awaitingNoTask_, 0);
    }
}

void Isolate::addMember(Context* member) {
    Guard guard(lock_);
    members_.push(member);
}

void Isolate::removeMember(Context* member) {
    Guard guard(lock_);
    // The newest is usually the first to end.
    size_t position = members_.size();
    while (position > 0 && members_[position - 1] != member) --position;
    if (position == 0) return;
    members_[position - 1] = members_.end()[-1];
    members_.pop();
}

void Isolate::end(Task& caller) {
    StopRequest request = stopRequestOf(caller);
    request.depth = std::min(request.depth, depth - 1);
    lock_.lock();
    endedBy_.merge(request);
    bool hasTasks = taskCount_ > 0;
    lock_.unlock();
    // Those that the library has started outside the context's engines can still be there.
    if (hasTasks) caller.runtime().cancelAll(caller, *this, request);

    lock_.lock();
    if (taskCount_ > 0 && !encloses(this, Confinement::homeOf(caller)))
        caller.waitIn(awaitingNoTask_, lock_, WaitReason::Join);
    else
        lock_.unlock();
    hasEnded = true;
    killOrphansOf(caller.runtime().resources, context);

    Buffer<Context*> left;
    lock_.lock();
    for (Context* member : std::exchange(members_, {}))
        if (holdIfAlive(*member)) left.push(member);
    lock_.unlock();
    while (!left.empty()) {
        Context* member = left.pop();
        jade_endContext(&caller, member);
        Context::release(member);
    }
}

void Isolate::beginBlockingCall(Task& task) {
    lock_.lock();
    if (blockingCalls_ < MostBlockingCalls) {
        ++blockingCalls_;
        return lock_.unlock();
    }
    // The caller has no way to give up. The calls ahead of it end when their tasks are terminated.
    task.waiter.task = &task;
    awaitingThread_.push(&task.waiter);
    task.beginUnbreakableWait();
    lock_.unlock();
    task.park();
    task.leave(awaitingThread_, lock_);
    if (task.wakeCode < 0) beginBlockingCall(task);
}

void Isolate::endBlockingCall(Task& task) {
    Guard guard(lock_);
    if (Waiter* next = claimFirst(awaitingThread_, 0))
        task.worker().schedule(next->task, Turn::Last);
    else
        --blockingCalls_;
}

bool mayKeepDescriptor(const Context* owner, int descriptor) {
    return !owner || !owner->isolate || isDescriptorForGuests(descriptor);
}

bool isDescriptorForGuests(int descriptor) {
    // The system gives out the lowest number that is free, so the number says how many are open.
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &limit);
    return std::cmp_less(descriptor, limit.rlim_cur / 4 * 3);
}

void jade_isolateContext(Task* /*task*/, Context* context, int64_t grace) {
    JADE_CHECK(!context->isDerived && !context->isIsolated, "a context is isolated once, and a derived one never");
    context->isolate = create<Isolate>(context, context->isolate, grace);
    context->isIsolated = true;
    // An object's meter has to tell which isolated context has made it.
    if (context->meter) context->meter = context;
}

} // namespace jade::rt

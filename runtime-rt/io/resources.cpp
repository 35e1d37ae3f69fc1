#include "runtime-rt/intrinsics.h"
#include "runtime-rt/scheduler/runtime.h"

#include <sys/uio.h>
#include <unistd.h>

namespace jade::rt {

int64_t orError(int64_t result) { return result < 0 ? -errno : result; }

int64_t Resource::await(Task* task, Direction direction, int64_t deadline) {
    EventLoop& events = task->runtime().events;
    auto side = static_cast<size_t>(direction);
    if (deadline != NoDeadline && deadline <= events.now()) return TimedOut;
    lock.lock();
    if (isClosed || std::exchange(wasReady[side], false)) {
        int64_t result = isClosed ? -EBADF : 0;
        lock.unlock();
        return result;
    }
    ++events.outsideWaits;
    int32_t woken = task->waitIn(waiters[side], lock, WaitReason::Outside, deadline);
    --events.outsideWaits;
    return woken > 0 ? -woken : woken;
}

int64_t Resources::add(Task* task, Resource* resource) {
    lock.lock();
    auto handle = static_cast<int64_t>(table_.handleOf(table_.add(resource)));
    lock.unlock();
    int64_t added = orError(task->runtime().events.poller().add(resource->descriptor, handle) ? 0 : -1);
    resource->isPolled = added == 0;
    if (resource->isPolled || resource->kind == Resource::Kind::File) return handle;
    close(task, handle);
    return added;
}

Resource* Resources::acquire(int64_t handle) {
    Guard guard(lock);
    auto* resource = static_cast<Resource*>(table_.find(handle));
    if (resource) ++resource->users;
    return resource;
}

int64_t Resources::release(Runtime& runtime, Resource* resource) {
    if (--resource->users > 0) return 0;
    if (resource->isPolled) runtime.events.poller().remove(resource->descriptor);
    if (resource->kind == Resource::Kind::Process) forgetProcess(runtime, *resource);
    if (resource->kind == Resource::Kind::Signals) forgetSignals(*resource);
    int64_t result = orError(::close(resource->descriptor));
    dispose(resource);
    // On Linux, a descriptor is closed even if the call is interrupted.
    return result == -EINTR ? 0 : result;
}

int64_t Resources::close(Task* task, int64_t handle) {
    lock.lock();
    auto* resource = static_cast<Resource*>(table_.find(handle));
    if (resource) table_.remove(static_cast<uint32_t>(handle));
    lock.unlock();
    if (!resource) return -EBADF;
    resource->lock.lock();
    resource->isClosed = true;
    for (WaitQueue& queue : resource->waiters) wakeAll(task->worker(), queue, EBADF, Turn::Last);
    resource->lock.unlock();
    return release(task->runtime(), resource);
}

void Resources::announce(Worker& worker, const Readiness& event) {
    Resource* resource = acquire(static_cast<int64_t>(event.key));
    if (!resource) return;
    resource->lock.lock();
    for (auto [side, isReady] : {std::pair(0, event.isReadable), std::pair(1, event.isWritable)}) {
        resource->wasReady[side] |= isReady;
        if (isReady) wakeAll(worker, resource->waiters[side], 0, Turn::Last);
    }
    resource->lock.unlock();
    release(worker.runtime, resource);
}

Use::Use(Task* task, int64_t handle) : task_(task), resource_(task->runtime().resources.acquire(handle)) {}

Use::~Use() {
    if (resource_) task_->runtime().resources.release(task_->runtime(), resource_);
}

const char* jade_errorText(Task* /*task*/, int64_t error) {
    const char* text = strerrordesc_np(static_cast<int>(error));
    return text ? text : "Unknown error";
}

int64_t jade_readFrom(Task* task, int64_t handle, char* out, int64_t capacity, int64_t deadline) {
    Use use(task, handle);
    return use.retry(Direction::Read, deadline, [&](int descriptor) {
        if (use->isPolled) return orError(read(descriptor, out, capacity));
        // What is in the page cache needs no other thread.
        iovec part{out, static_cast<size_t>(capacity)};
        if (ssize_t count = preadv2(descriptor, &part, 1, -1, RWF_NOWAIT); count > 0) return int64_t{count};
        return task->runtime().blocking.run(task, [=] { return orError(read(descriptor, out, capacity)); });
    });
}

int64_t jade_writeTo(Task* task, int64_t handle, const char* bytes, int64_t count, int64_t deadline) {
    Use use(task, handle);
    return use.retry(Direction::Write, deadline, [&](int descriptor) {
        auto call = [=] { return orError(write(descriptor, bytes, count)); };
        return use->isPolled ? call() : task->runtime().blocking.run(task, call);
    });
}

int64_t jade_closeHandle(Task* task, int64_t handle) { return task->runtime().resources.close(task, handle); }

} // namespace jade::rt

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/scheduler/runtime.h"

#include "runtime-rt/jme/contexts.h"
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

namespace jade::rt {

namespace {

void setOwner(Resource& resource, Context* owner) {
    if (owner) ++Context::hold(owner)->resourceCount;
    if (resource.owner) --resource.owner->resourceCount;
    Context::release(std::exchange(resource.owner, owner));
}

/// Whether a context is the owner, derived from it, or visiting it.
bool reaches(const Context* context, const Context* owner) {
    for (; context != owner; context = context->parent) {
        if (!context || !context->isDerived) return false;
        if (context->host && reaches(context->host, owner)) break;
    }
    return true;
}

/// What it means that a file which can be polled has given no bytes: 0 for its end, or else an errno to try again on.
/// A named pipe gives none before its first writer too, but it hangs up only when a writer has come and gone.
int64_t confirmEnd(int descriptor) {
    struct stat status{};
    if (fstat(descriptor, &status) != 0 || !S_ISFIFO(status.st_mode)) return 0;
    pollfd request{descriptor, POLLIN, 0};
    if (poll(&request, 1, 0) < 0 || (request.revents & POLLIN) != 0) return -EINTR;
    return (request.revents & POLLHUP) != 0 ? 0 : -EAGAIN;
}

} // namespace

int64_t orError(int64_t result) { return result < 0 ? -errno : result; }

int64_t backOff(Task* task, int64_t& pause, int64_t deadline) {
    constexpr int64_t Millisecond = 1'000'000;
    int64_t now = jade_monotonicTime(task);
    if (now >= deadline) return TimedOut;
    pause = std::clamp(2 * pause, Millisecond, 200 * Millisecond);
    return jade_sleepUntil(task, std::min(deadline, now + pause));
}

int64_t Resource::await(Task* task, Direction direction, int64_t deadline) {
    EventLoop& events = task->runtime().events;
    auto side = static_cast<size_t>(direction);
    if (deadline != NoDeadline && deadline <= events.now()) return TimedOut;
    lock.lock();
    if (isClosed || std::exchange(wasReady[side], wasReady[side] && direction == Direction::HangUp)) {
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
    setOwner(*resource, resource->isUnowned ? nullptr : Context::ownerIn(task->context));
    bool mayKeep = mayKeepDescriptor(resource->owner, resource->descriptor);
    lock.lock();
    auto handle = static_cast<int64_t>(table_.handleOf(table_.add(resource)));
    openCount_.store(openCount() + 1, std::memory_order_relaxed);
    lock.unlock();
    int64_t added = orError(task->runtime().events.poller().add(resource->descriptor, handle) ? 0 : -1);
    resource->isPolled = added == 0;
    if (mayKeep && (resource->isPolled || resource->kind == Resource::Kind::File)) return handle;
    close(task, handle);
    return mayKeep ? added : -EMFILE;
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
    if (resource->isKept) keeper.close(resource->descriptor);
    int64_t result = orError(::close(resource->descriptor));
    dispose(resource);
    // On Linux, a descriptor is closed even if the call is interrupted.
    return result == -EINTR ? 0 : result;
}

int64_t Resources::close(Task* task, int64_t handle) {
    lock.lock();
    auto* resource = static_cast<Resource*>(table_.find(handle));
    if (resource) table_.remove(static_cast<uint32_t>(handle));
    if (resource) setOwner(*resource, nullptr);
    if (resource) openCount_.store(openCount() - 1, std::memory_order_relaxed);
    lock.unlock();
    if (!resource) return -EBADF;
    resource->lock.lock();
    resource->isClosed = true;
    for (WaitQueue& queue : resource->waiters) wakeAll(task->worker(), queue, EBADF, Turn::Last);
    resource->lock.unlock();
    return release(task->runtime(), resource);
}

void Resources::closeAll(Task* task, const Context* owner, uint64_t lease) {
    Buffer<int64_t> handles;
    lock.lock();
    table_.forEach([&](HandleTable::Handle handle, void* target) {
        auto* resource = static_cast<Resource*>(target);
        if (owner ? resource->owner == owner : resource->lease == lease) handles.push(static_cast<int64_t>(handle));
    });
    lock.unlock();
    for (int64_t handle : handles) close(task, handle);
}

/// One that is closed may be used, and says so.
bool Resources::mayUse(const Task* task, int64_t handle) {
    Guard guard(lock);
    auto* resource = static_cast<Resource*>(table_.find(handle));
    return !resource || resource->isUnowned || reaches(task->context, resource->owner);
}

void Resources::give(int64_t handle, Context* owner, bool isUnowned) {
    Guard guard(lock);
    auto* resource = static_cast<Resource*>(table_.find(handle));
    if (!resource) return;
    resource->isUnowned = isUnowned;
    setOwner(*resource, isUnowned ? nullptr : owner);
}

void Resources::announce(Worker& worker, const Readiness& event) {
    Resource* resource = acquire(static_cast<int64_t>(event.key));
    if (!resource) return;
    resource->lock.lock();
    for (auto [side, isReady] :
         {std::pair(0, event.isReadable), std::pair(1, event.isWritable), std::pair(2, event.hasHungUp)}) {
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
    // A source that always has more would never make its reader wait. With the deadline 0, this continues a read that
    // has taken bytes already.
    if (deadline != 0 && (task->mustUnwind() || !task->beginOperation())) return Interrupted;
    Use use(task, handle);
    return use.retry(Direction::Read, deadline, [&](int descriptor) {
        // The C library's own functions would each spend time on the cancellation of threads.
        if (use->isPolled) {
            int64_t count = orError(syscall(SYS_read, descriptor, out, capacity));
            return count == 0 && use->kind == Resource::Kind::File ? confirmEnd(descriptor) : count;
        }
        // What is in the page cache needs no other thread.
        iovec part{out, static_cast<size_t>(capacity)};
        if (ssize_t count = preadv2(descriptor, &part, 1, -1, RWF_NOWAIT); count > 0) return int64_t{count};
        return task->runtime().blocking.run(task, [=] { return orError(read(descriptor, out, capacity)); });
    });
}

int64_t jade_writeTo(Task* task, int64_t handle, const char* bytes, int64_t count, int64_t deadline) {
    if (!task->beginOperation()) return Interrupted;
    Use use(task, handle);
    return use.retry(Direction::Write, deadline, [&](int descriptor) {
        auto call = [=] { return orError(syscall(SYS_write, descriptor, bytes, count)); };
        return use->isPolled ? call() : task->runtime().blocking.run(task, call);
    });
}

int64_t jade_closeHandle(Task* task, int64_t handle) { return task->runtime().resources.close(task, handle); }

uint64_t jade_mayUseHandle(Task* task, int64_t handle) {
    return !task->runtime().hasContexts.load(std::memory_order_relaxed) ||
                   task->runtime().resources.mayUse(task, handle)
               ? 1
               : 0;
}

void jade_giveHandle(Task* task, int64_t handle, Context* context) {
    task->runtime().resources.give(handle, context, reinterpret_cast<uintptr_t>(context) == 1);
}

int64_t jade_duplicateHandle(Task* task, int64_t handle, uint64_t lease) {
    Use use(task, handle);
    if (!use) return -EBADF;
    // What is borrowed cannot be lent on under a lease that would outlast its own.
    if (lease != 0 && use->lease != 0) return -EPERM;
    int64_t copy = orError(fcntl(use->descriptor, F_DUPFD_CLOEXEC, 0));
    if (copy < 0) return copy;
    auto* resource = create<Resource>(static_cast<int>(copy), use->kind);
    resource->isReadOnly = use->isReadOnly;
    resource->lease = lease != 0 ? lease : use->lease;
    return task->runtime().resources.add(task, resource);
}

void jade_revokeLease(Task* task, uint64_t lease) { task->runtime().resources.closeAll(task, nullptr, lease); }

} // namespace jade::rt

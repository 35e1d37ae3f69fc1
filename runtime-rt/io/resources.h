#pragma once

#include "runtime-rt/io/inheritance.h"
#include "runtime-rt/io/listener_keeper.h"
#include "runtime-rt/io/poller.h"
#include "runtime-rt/jme/handle_table.h"
#include "runtime-rt/scheduler/task.h"

#include <sys/types.h>

namespace jade::rt {

enum class Direction : uint8_t { Read, Write, HangUp };

/// An open descriptor. It stays open until its handle is closed and no call uses it, so that a call never meets
/// another file under the same number.
struct Resource {
    enum class Kind : uint8_t { File, Socket, Pipe, Process, Signals };

    Resource(int descriptor, Kind kind) : descriptor(descriptor), kind(kind) {}

    const int descriptor;
    const Kind kind;
    bool isPolled = false;
    bool isReadOnly = false;
    /// A listener that the `ListenerKeeper` has opened.
    bool isKept = false;
    /// Under the lock of the table. It has no owner while it is on its way, or is the runtime's own.
    Context* owner = nullptr;
    bool isUnowned = false;
    uint64_t lease = 0;
    pid_t process = 0;
    /// For a Process: the isolated context that has started it, if any, which it holds.
    Context* starter = nullptr;
    /// For Signals: the other end of the pipe.
    int writingEnd = -1;
    /// Its handle, and each call.
    std::atomic<int> users = 1;

    /// Guards all below.
    SpinLock lock;
    bool isClosed = false;
    /// By Direction: it has become ready while nobody waited. A hang-up stays.
    std::array<bool, 3> wasReady{};
    std::array<WaitQueue, 3> waiters;

    /// For after a call has said that it would block. 0 means that it is worth trying again.
    int64_t await(Task* task, Direction direction, int64_t deadline);
};

/// A child whose handle was closed while it ran. The fields are those of its `Resource`.
struct Orphan {
    pid_t process;
    Context* starter;
};

class Resources {
public:
    /// Gives its handle, or closes it and gives minus an errno.
    int64_t add(Task* task, Resource* resource);
    /// Null for a stale handle.
    Resource* acquire(int64_t handle);
    /// 0, or minus the errno of closing it.
    int64_t release(Runtime& runtime, Resource* resource);
    int64_t close(Task* task, int64_t handle);
    /// Those of an owner, or under a lease.
    void closeAll(Task* task, const Context* owner, uint64_t lease);
    bool mayUse(const Task* task, int64_t handle);
    void give(int64_t handle, Context* owner, bool isUnowned);
    void announce(Worker& worker, const Readiness& event);
    size_t openCount() const { return openCount_.load(std::memory_order_relaxed); }

    /// The limit on descriptors before the runtime raised it. It is set before a second worker starts.
    std::optional<rlimit> inheritedLimit;
    ListenerKeeper keeper;

    /// Guards the table and all below.
    SpinLock lock;
    /// They are reaped when the next child starts.
    Buffer<Orphan> orphans;
    /// For waiting on standard input.
    int64_t inputHandle = 0;

private:
    HandleTable table_;
    /// It may be read without the lock.
    std::atomic<size_t> openCount_ = 0;
};

/// A resource, for the length of one call.
class Use {
public:
    Use(Task* task, int64_t handle);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

    explicit operator bool() const { return resource_ != nullptr; }
    Resource* operator->() const { return resource_; }

    /// Makes a call on the descriptor until it no longer says that it would block.
    template <typename Call> int64_t retry(Direction direction, int64_t deadline, Call call) const {
        while (resource_) {
            int64_t result = call(resource_->descriptor);
            if (result == -EAGAIN)
                result = resource_->await(task_, direction, deadline);
            else if (result != -EINTR)
                return result;
            else
                continue;
            if (result < 0) return result;
        }
        return -EBADF;
    }

private:
    Task* task_;
    Resource* resource_;
};

/// The result of a system call, or minus its errno.
/// A task may change threads between two calls, and the compiler would keep the address of `errno` if this were inline.
[[gnu::noinline]] int64_t orError(int64_t result);

/// For a call that the system cannot announce the end of. It sleeps a little longer each time, starting from a `pause`
/// of 0. The result 0 means that it is worth trying again.
int64_t backOff(Task* task, int64_t& pause, int64_t deadline);

/// Takes a child or a signal watch out of the system's books. In processes.cpp.
void forgetProcess(Runtime& runtime, const Resource& resource);
void forgetSignals(const Resource& resource);
/// Kills the orphans that this isolated context has started; with null, those of all isolated contexts.
void killOrphansOf(Resources& resources, const Context* starter);

} // namespace jade::rt

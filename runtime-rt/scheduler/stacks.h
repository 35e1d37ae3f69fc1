#pragma once

#include "runtime-rt/scheduler/task.h"

namespace jade::rt {

/// A large range of addresses whose memory is committed as it is used.
///
/// When there are more tasks than stacks, several share one, each at the same addresses. The frames of the one that
/// ran last stay until another needs the room, and only then are copied out.
class Stack {
public:
    /// Below the limit, there is this much for the functions that do not check, and as much again for cleanup code.
    static constexpr size_t Reserve = size_t{8} << 20;

    /// An interpreted program has a second half for the interpreter's frames. Null if there are no addresses left.
    static Stack* map(size_t size, bool isInterpreted, size_t stagger);
    Stack(std::span<char> bytes, size_t size, size_t stagger) : bytes_(bytes), size_(size), stagger_(stagger) {}
    Stack(const Stack&) = delete;
    Stack& operator=(const Stack&) = delete;
    ~Stack();

    std::span<char> bytes() const { return bytes_; }
    char* top() const { return bytes_.data() + bytes_.size() - stagger_; }
    /// The top of the frames that the limit is about: `top`, or that of the second half.
    char* framesTop() const { return bytes_.data() + size_ - stagger_; }
    /// At first it is shallow, so that the stack learns when a task has gone deep.
    uintptr_t limit(bool isForCleanup = false) const {
        if (!isDeep) return reinterpret_cast<uintptr_t>(framesTop() - ShallowBytes);
        return deepLimit() - (isForCleanup ? Reserve : 0);
    }
    uintptr_t deepLimit() const { return reinterpret_cast<uintptr_t>(bytes_.data() + 2 * Reserve); }
    /// Only the running task and its worker use this.
    bool isDeep = false;

    /// Puts the task's frames in place. If another task is running here, this keeps it for later and gives false.
    bool occupy(Task* task, Worker& worker);
    /// Whether it has no user left.
    bool vacate(Worker& worker, bool hasFinished);
    /// From any thread.
    void alertOccupant();
    /// From any thread. If no task has run here since the last call, the memory below the frames goes to the system.
    void releaseIfUnused();
    /// Gives the memory below the interpreter's and the machine's frames to the system.
    void releaseBelow(const char* frames, const char* machineFrames);
    bool hasOneUser();

private:
    static constexpr size_t ShallowBytes = size_t{128} << 10;

    /// Where a task's frames are: the machine's, and the interpreter's.
    std::array<std::span<char>, 2> framesOf(const Task* task) const;

    std::span<char> bytes_;
    size_t size_;
    size_t stagger_;

    /// Guards all below.
    SpinLock lock_;
    bool isRunning_ = false;
    bool isListedAsFree_ = false;
    /// Whether a task has run here since the last `releaseIfUnused`, and since memory was last released.
    bool hasJustRun_ = false;
    bool isTouched_ = false;
    uint32_t users_ = 0;
    Task* resident_ = nullptr;
    Buffer<Task*> turnedAway_;

    friend class StackPool;
};

class StackPool {
public:
    /// Its stacks are so many times the usual size.
    explicit StackPool(size_t scale) : scale_(scale) {}
    StackPool(const StackPool&) = delete;
    StackPool& operator=(const StackPool&) = delete;
    ~StackPool();

    /// One that is free, else a new one, else one to share. `spare` is the worker's own list of free ones.
    Stack* assign(Buffer<Stack*>& spare, bool isInterpreted);
    void recycle(Stack* stack, Buffer<Stack*>& spare);
    /// As `Stack::releaseIfUnused`, for all.
    void releaseUnused();

private:
    Stack* addOrShare(bool isInterpreted);

    const size_t scale_;
    /// Guards all below.
    SpinLock lock_;
    Buffer<Stack*> all_;
    Buffer<Stack*> free_;
    size_t nextShared_ = 0;
};

} // namespace jade::rt

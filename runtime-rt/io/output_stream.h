#pragma once

// Standard output or standard error.
//
// The reader of a pipe, a socket or a terminal can stall. Other processes share such a descriptor, so it is never made
// non-blocking. Instead a task writes only what the system takes at once. For the rest, the stream is handed over to a
// thread of its own, and the task parks until that has written its text.

#include "runtime-rt/scheduler/task.h"
#include "runtime-rt/threads.h"

#include <string_view>

namespace jade::rt {

/// Whether a call that has just failed should be made again. Another process can have made the stream non-blocking.
bool shouldRetry(int descriptor, short readiness);
/// Ends the process because of `errno`.
[[noreturn]] void exitAfterFailure(const char* action);

class OutputStream {
public:
    struct Text {
        std::string_view bytes;
        /// It does not stay in the buffer.
        bool isUrgent;
        /// It is for standard output, where a failure ends the process. One on standard error is ignored.
        bool isOutput;
    };

    explicit OutputStream(int descriptor) : descriptor_(descriptor) {}
    OutputStream(const OutputStream&) = delete;
    OutputStream& operator=(const OutputStream&) = delete;
    ~OutputStream();

    /// From now on, no worker waits for the reader. `waker` queues the tasks that have waited.
    void stopBlocking(Worker& waker);

    /// Gives 0 once the stream has taken the text, or `Interrupted` if it has taken none of it.
    /// Without a task to park, it takes the text at once.
    int64_t write(Task* task, Text text);
    /// Blocks the thread until all that the stream has taken is written.
    void flush();

private:
    /// What a parked task wants written. It lies in the task's `waiter` and `mail`.
    struct Request {
        size_t size;
        bool isOutput;
        bool isTaken;
    };

    // All of these need the lock.
    void take(Text text);
    void writeBlocking(Text text);
    /// Writes what the system takes at once, and gives the rest.
    std::string_view writeSome(std::string_view bytes, bool isOutput);
    /// Whether the buffer is empty after it.
    bool writeSomeOfBuffer();
    bool hasRoom(int milliseconds) const;
    void handOver();
    int64_t park(Task* task, Text text, bool isTaken);
    void serve();
    void takeRequests();
    void wakeTaken();

    const int descriptor_;

    /// Guards all below. Once there is a `waker_`, only `flush` blocks while it holds this.
    Mutex lock_;
    Worker* waker_ = nullptr;
    /// The kernel has `RWF_NOWAIT` for this descriptor, as far as is known.
    bool canTry_ = true;
    Buffer<char> buffer_;
    bool holdsOutput_ = false;
    /// Oldest first, so those whose text is taken come before the others.
    WaitQueue parked_;

    /// Only the thread writes now; and it is in a write.
    bool isHandedOver_ = false;
    bool isWriting_ = false;
    bool isStopped_ = false;
    bool hasThread_ = false;
    pthread_t thread_{};
    Condition handedOver_;
    Condition written_;
};

} // namespace jade::rt

#include "runtime-rt/io/output_stream.h"

#include "runtime-rt/scheduler/runtime.h"

#include "support/check.h"
#include <climits>
#include <csignal>
#include <poll.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

namespace jade::rt {
namespace {

constexpr size_t StreamBufferSize = size_t{64} << 10;
/// How often the thread looks whether it is still needed, while it waits for room.
constexpr int RoomMilliseconds = 50;

void handleFailure(bool isOutput) {
    if (isOutput) exitAfterFailure("write to standard output");
}

void writeAll(int descriptor, std::string_view bytes, bool isOutput) {
    while (!bytes.empty()) {
        ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
        if (written < 0 && !shouldRetry(descriptor, POLLOUT)) return handleFailure(isOutput);
        bytes.remove_prefix(std::max<ssize_t>(written, 0));
    }
}

bool hasReader(int descriptor) {
    struct stat status{};
    if (fstat(descriptor, &status) != 0) return false;
    return S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || isatty(descriptor) != 0;
}

} // namespace

bool shouldRetry(int descriptor, short readiness) {
    pollfd request{descriptor, readiness, 0};
    return errno == EINTR || (errno == EAGAIN && (poll(&request, 1, -1) >= 0 || errno == EINTR));
}

void exitAfterFailure(const char* action) {
    // The reader of a pipe has seen enough. This is the status that a shell gives for SIGPIPE.
    if (errno == EPIPE) _exit(128 + SIGPIPE);
    dprintf(STDERR_FILENO, "error: cannot %s: %m\n", action);
    _exit(1);
}

OutputStream::~OutputStream() {
    if (!hasThread_) return;
    flush();
    lock_.lock();
    JADE_CHECK(!parked_.first(), "no task waits to write when the program has ended");
    isStopped_ = true;
    handedOver_.wakeOne();
    lock_.unlock();
    pthread_join(thread_, nullptr);
}

void OutputStream::stopBlocking(Worker& waker) {
    Guard guard(lock_);
    if (hasReader(descriptor_)) waker_ = &waker;
}

int64_t OutputStream::write(Task* task, Text text) {
    Guard guard(lock_);
    auto staysInBuffer = [&] { return !text.isUrgent && buffer_.size() + text.bytes.size() <= StreamBufferSize; };
    if (staysInBuffer()) return take(text), 0;
    if (!waker_) return writeBlocking(text), 0;
    if (text.bytes.empty() && buffer_.empty() && !isWriting_) return 0;
    // No task waits for the report of a trap, so an isolated context that keeps trapping could fill the host's memory.
    constexpr size_t LargestBacklog = size_t{8} << 20;
    if (!task && !text.isOutput && !text.bytes.empty() && buffer_.size() > LargestBacklog) return 0;

    bool isTaken = !task;
    if (!isHandedOver_ && writeSomeOfBuffer()) {
        if (staysInBuffer()) return take(text), 0;
        std::string_view rest = writeSome(text.bytes, text.isOutput);
        if (rest.empty()) return 0;
        isTaken |= rest.size() < text.bytes.size();
        text.bytes = rest;
    }
    // Where the kernel cannot try a write, the thread makes them all, and one that finds room counts as done.
    isTaken = isTaken || (!isHandedOver_ && !canTry_ && hasRoom(0));
    if (isTaken) take(text);
    handOver();
    return task ? park(task, text, isTaken) : 0;
}

void OutputStream::flush() {
    Guard guard(lock_);
    while (isWriting_) written_.wait(lock_);
    writeBlocking({.isUrgent = true});
}

void OutputStream::take(Text text) {
    buffer_.append(text.bytes);
    holdsOutput_ |= text.isOutput && !text.bytes.empty();
}

void OutputStream::writeBlocking(Text text) {
    // A terminal gets a line and what has come before it in one piece.
    bool joinsBuffer = !buffer_.empty() && buffer_.size() + text.bytes.size() <= StreamBufferSize;
    if (joinsBuffer) take(text);
    writeAll(descriptor_, {buffer_.begin(), buffer_.size()}, std::exchange(holdsOutput_, false));
    buffer_.resize(0);
    if (joinsBuffer) return;
    if (!text.isUrgent && text.bytes.size() <= StreamBufferSize) return take(text);
    writeAll(descriptor_, text.bytes, text.isOutput);
}

// It is not inlined, since the address of `errno` changes when a task changes threads.
[[gnu::noinline]] std::string_view OutputStream::writeSome(std::string_view bytes, bool isOutput) {
    if (!canTry_ || bytes.empty()) return bytes;
    iovec part{const_cast<char*>(bytes.data()), bytes.size()}; // NOLINT(cppcoreguidelines-pro-type-const-cast)
    ssize_t written = pwritev2(descriptor_, &part, 1, -1, RWF_NOWAIT);
    if (written < 0 && errno == EPIPE) {
        handleFailure(isOutput);
        return {};
    }
    // The thread's plain write finds out whether any other error is the stream's, or only that of this call.
    if (written < 0 && errno != EAGAIN && errno != EINTR) canTry_ = false;
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
    return bytes;
}

bool OutputStream::writeSomeOfBuffer() {
    std::string_view rest = writeSome({buffer_.begin(), buffer_.size()}, holdsOutput_);
    if (!rest.empty()) std::memmove(buffer_.begin(), rest.data(), rest.size());
    buffer_.resize(rest.size());
    holdsOutput_ &= !rest.empty();
    return rest.empty();
}

bool OutputStream::hasRoom(int milliseconds) const {
    pollfd request{descriptor_, POLLOUT, 0};
    return poll(&request, 1, milliseconds) > 0;
}

void OutputStream::handOver() {
    if (std::exchange(isHandedOver_, true)) return;
    hasThread_ = hasThread_ || startThread<&OutputStream::serve>(thread_, this);
    if (!hasThread_) exitOutOfMemory();
    handedOver_.wakeOne();
}

int64_t OutputStream::park(Task* task, Text text, bool isTaken) {
    static_assert(sizeof(Request) == sizeof(task->mail));
    EventLoop& events = task->runtime().events;
    task->waiter.task = task;
    task->waiter.item = const_cast<char*>(text.bytes.data()); // NOLINT(cppcoreguidelines-pro-type-const-cast)
    Request request{text.bytes.size(), text.isOutput, isTaken};
    std::memcpy(task->mail.data(), &request, sizeof request);
    parked_.push(&task->waiter);
    ++events.outsideWaits;
    task->beginWait(WaitReason::Outside, task->isCancellable());
    lock_.unlock();
    task->park();
    lock_.lock();
    --events.outsideWaits;
    if (task->waiter.next) parked_.remove(&task->waiter);
    // Text that is taken will be written, so the write has succeeded even if its wait was interrupted.
    return std::bit_cast<Request>(task->mail).isTaken ? 0 : Interrupted;
}

void OutputStream::serve() {
    Guard guard(lock_);
    while (!isStopped_) {
        if (buffer_.empty()) wakeTaken();
        isHandedOver_ = isHandedOver_ && (!buffer_.empty() || parked_.first());
        if (!isHandedOver_) {
            handedOver_.wait(lock_);
            continue;
        }
        // Until there is room, the texts stay with their tasks, which a cancellation can then unwind.
        if (buffer_.empty()) {
            lock_.unlock();
            bool isReady = hasRoom(RoomMilliseconds);
            lock_.lock();
            if (!isReady) continue;
        }
        takeRequests();
        Buffer<char> bytes = std::move(buffer_);
        bool isOutput = std::exchange(holdsOutput_, false);
        isWriting_ = true;
        lock_.unlock();
        writeAll(descriptor_, {bytes.begin(), bytes.size()}, isOutput);
        lock_.lock();
        isWriting_ = false;
        written_.wakeAll();
        wakeTaken();
    }
}

/// The oldest, and as many more as a pipe that has room is sure to take.
void OutputStream::takeRequests() {
    for (Waiter* waiter = parked_.first(); waiter; waiter = parked_.after(waiter)) {
        auto request = std::bit_cast<Request>(waiter->task->mail);
        if (request.isTaken) continue;
        if (waiter != parked_.first() && buffer_.size() + request.size > PIPE_BUF) return;
        take({{waiter->item, request.size}, true, request.isOutput});
        request.isTaken = true;
        std::memcpy(waiter->task->mail.data(), &request, sizeof request);
    }
}

void OutputStream::wakeTaken() {
    while (parked_.first() && std::bit_cast<Request>(parked_.first()->task->mail).isTaken) {
        Task* task = parked_.pop()->task;
        if (task->claim(0)) waker_->schedule(task, Turn::Last);
    }
}

} // namespace jade::rt

#include "runtime-rt/io/console.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

namespace jade::rt {
namespace {

constexpr size_t BufferSize = size_t{64} << 10;

bool isSameFile(int first, int second) {
    struct stat one{};
    struct stat other{};
    return fstat(first, &one) == 0 && fstat(second, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino && !S_ISREG(one.st_mode);
}

} // namespace

Console::Console() : output_(STDOUT_FILENO), errors_(STDERR_FILENO), isTerminal_(isatty(STDOUT_FILENO) != 0) {}

void Console::stopBlocking(Worker& waker) {
    isOneStream_ = isSameFile(STDOUT_FILENO, STDERR_FILENO);
    output_.stopBlocking(waker);
    errors_.stopBlocking(waker);
}

int64_t Console::write(std::string_view text, Task* task) {
    return output_.write(task, {text, isTerminal_ && text.contains('\n'), true});
}

int64_t Console::writeError(std::string_view text, Task* task) {
    if (text.empty()) return 0;
    if (!isOneStream_) startFlush();
    return (isOneStream_ ? output_ : errors_).write(task, {text, true, false});
}

void Console::startFlush() { output_.write(nullptr, {.isUrgent = true}); }

int64_t Console::awaitFlush(Task* task) { return output_.write(task, {.isUrgent = true}); }

void Console::flush() {
    output_.flush();
    errors_.flush();
}

size_t Console::lineLength() {
    std::string_view waiting(input_.begin() + inputStart_, input_.size() - inputStart_);
    searched_ = std::min(waiting.find('\n', searched_), waiting.size());
    return searched_ < waiting.size() ? searched_ + 1 : isAtEnd_ ? searched_ : 0;
}

void Console::readMore(bool mayBlock) {
    Guard guard(inputLock_);
    pollfd request{STDIN_FILENO, POLLIN, 0};
    if (!mayBlock && poll(&request, 1, 0) <= 0) return;
    size_t kept = input_.size() - inputStart_;
    if (inputStart_ > 0) std::memmove(input_.begin(), input_.begin() + std::exchange(inputStart_, 0), kept);
    input_.resize(kept + BufferSize);
    ssize_t count = read(STDIN_FILENO, input_.begin() + kept, BufferSize);
    input_.resize(kept + std::max<ssize_t>(count, 0));
    isAtEnd_ = count == 0 || (count < 0 && errno == EBADF);
    if (count < 0 && !isAtEnd_ && !shouldRetry(STDIN_FILENO, POLLIN)) exitAfterFailure("read standard input");
}

std::optional<size_t> Console::peekLine(std::span<char> out) {
    Guard guard(inputLock_);
    size_t length = lineLength();
    if (length == 0 && !isAtEnd_) return std::nullopt;
    std::copy_n(input_.begin() + inputStart_, std::min(length, out.size()), out.data());
    return length;
}

std::optional<size_t> Console::takeBytes(std::span<char> out) {
    Guard guard(inputLock_);
    size_t count = std::min(input_.size() - inputStart_, out.size());
    if (count == 0 && !isAtEnd_) return std::nullopt;
    std::copy_n(input_.begin() + inputStart_, count, out.data());
    inputStart_ += count;
    searched_ = 0;
    isAtFirstLine_ = false;
    isAtEnd_ &= count > 0;
    if (count == 0) input_ = {}, inputStart_ = 0;
    return count;
}

std::optional<size_t> Console::takeBytesAtEnd(std::span<char> out) {
    if (Guard guard(inputLock_); !isAtEnd_) return std::nullopt;
    return takeBytes(out);
}

std::optional<size_t> Console::takeLine(std::span<char> out) {
    constexpr std::string_view ByteOrderMark = "\xEF\xBB\xBF";
    Guard guard(inputLock_);
    if (lineLength() == 0 && !isAtEnd_) return std::nullopt;
    if (std::exchange(isAtFirstLine_, false) &&
        std::string_view(input_.begin(), lineLength()).starts_with(ByteOrderMark)) {
        inputStart_ = ByteOrderMark.size();
        searched_ = 0;
    }
    size_t length = lineLength();
    if (length > out.size()) return length;
    std::copy_n(input_.begin() + inputStart_, length, out.data());
    inputStart_ += length;
    searched_ = 0;
    // On a terminal, more can be typed after the end.
    isAtEnd_ &= length > 0;
    return length;
}

} // namespace jade::rt

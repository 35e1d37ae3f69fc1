#include "runtime-rt/io/console.h"

#include <cerrno>
#include <csignal>

#include <cstdio>
#include <poll.h>
#include <unistd.h>

namespace jade::rt {
namespace {

constexpr size_t BufferSize = size_t{64} << 10;

/// Whether a call that has just failed should be made again. Another process can have made the stream non-blocking.
bool shouldRetry(int stream, short readiness) {
    pollfd request{stream, readiness, 0};
    return errno == EINTR || (errno == EAGAIN && (poll(&request, 1, -1) >= 0 || errno == EINTR));
}

bool writeAll(int stream, std::string_view text) {
    while (!text.empty()) {
        ssize_t written = ::write(stream, text.data(), text.size());
        if (written < 0 && !shouldRetry(stream, POLLOUT)) return false;
        text.remove_prefix(std::max<ssize_t>(written, 0));
    }
    return true;
}

[[noreturn]] void exitAfterFailure(const char* action) {
    // The reader of a pipe has seen enough. This is the status that a shell gives for SIGPIPE.
    if (errno == EPIPE) _exit(128 + SIGPIPE);
    dprintf(STDERR_FILENO, "error: cannot %s: %m\n", action);
    _exit(1);
}

void writeOutput(std::string_view text) {
    if (!writeAll(STDOUT_FILENO, text)) exitAfterFailure("write to standard output");
}

} // namespace

Console::Console() : isTerminal_(isatty(STDOUT_FILENO) != 0) {}

void Console::write(std::string_view text) {
    Guard guard(outputLock_);
    if (output_.size() + text.size() > BufferSize) flushLocked();
    if (text.size() > BufferSize) return writeOutput(text);
    output_.append(text);
    if (isTerminal_ && text.contains('\n')) flushLocked();
}

void Console::flush() {
    Guard guard(outputLock_);
    flushLocked();
}

void Console::flushLocked() {
    writeOutput({output_.begin(), output_.size()});
    output_.resize(0);
}

void Console::writeError(std::string_view text) {
    Guard guard(outputLock_);
    flushLocked();
    writeAll(STDERR_FILENO, text);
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

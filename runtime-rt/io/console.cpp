#include "runtime-rt/io/console.h"

#include <cerrno>
#include <csignal>
#include <cstdarg>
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
    if (output_.size() + text.size() > BufferSize) flush();
    if (text.size() > BufferSize) return writeOutput(text);
    output_.append(text);
    if (isTerminal_ && text.contains('\n')) flush();
}

void Console::flush() {
    writeOutput({output_.begin(), output_.size()});
    output_.resize(0);
}

void Console::writeError(std::string_view text) {
    flush();
    writeAll(STDERR_FILENO, text);
}

void Console::printError(const char* format, ...) { // NOLINT(modernize-avoid-variadic-functions)
    flush();
    va_list arguments;
    va_start(arguments, format);
    vdprintf(STDERR_FILENO, format, arguments);
    va_end(arguments);
}

size_t Console::awaitLine() {
    for (size_t searched = 0;;) {
        std::string_view waiting(input_.begin() + inputStart_, input_.size() - inputStart_);
        if (size_t end = waiting.find('\n', searched); end != std::string_view::npos) return end + 1;
        searched = waiting.size();
        if (std::exchange(inputStart_, 0) > 0) std::ranges::copy(waiting, input_.begin());

        flush();
        input_.resize(searched + BufferSize);
        ssize_t count = read(STDIN_FILENO, input_.begin() + searched, BufferSize);
        input_.resize(searched + std::max<ssize_t>(count, 0));
        if (count == 0 || (count < 0 && errno == EBADF)) return searched;
        if (count < 0 && !shouldRetry(STDIN_FILENO, POLLIN)) exitAfterFailure("read standard input");
    }
}

void Console::takeInput(char* out, size_t count) {
    std::memcpy(out, input_.begin() + inputStart_, count);
    inputStart_ += count;
}

} // namespace jade::rt

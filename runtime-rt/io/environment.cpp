// The intrinsics behind `Console` and `Env`, and secure random numbers.

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/scheduler/runtime.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/random.h>
#include <unistd.h>

namespace jade::rt {
namespace {

/// Standard input belongs to other processes too, so it is never made non-blocking. It is read only when it is ready.
int64_t awaitInput(Task* task) {
    Resources& resources = task->runtime().resources;
    std::atomic_ref handle(resources.inputHandle);
    if (int64_t none = 0; handle == none) {
        auto* input = create<Resource>(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), Resource::Kind::File);
        input->isUnowned = true;
        int64_t added = resources.add(task, input);
        if (!handle.compare_exchange_strong(none, added)) resources.close(task, added);
    }
    Use input(task, handle);
    return input.retry(Direction::Read, NoDeadline, [&](int descriptor) {
        pollfd request{descriptor, POLLIN, 0};
        return input->isPolled && poll(&request, 1, 0) <= 0 ? -EAGAIN : 0;
    });
}

/// Reads standard input until `take` has something to give.
int64_t takeInput(Task* task, std::optional<size_t> (Console::*take)(std::span<char>), std::span<char> out) {
    Console& console = task->runtime().console;
    std::optional<size_t> length;
    while (!(length = (console.*take)(out))) {
        console.startFlush();
        bool hasOthers = task->runtime().hasSpawned;
        if (hasOthers && awaitInput(task) == Interrupted) return Interrupted;
        console.readMore(!hasOthers);
    }
    return static_cast<int64_t>(*length);
}

} // namespace

int64_t jade_writeOutput(Task* task, const char* bytes, int64_t count) {
    return task->beginOperation() ? task->runtime().console.write({bytes, size_t(count)}, task) : Interrupted;
}

int64_t jade_writeError(Task* task, const char* bytes, int64_t count) {
    return task->beginOperation() ? task->runtime().console.writeError({bytes, size_t(count)}, task) : Interrupted;
}

int64_t jade_readInputLine(Task* task, char* out, int64_t capacity) {
    return takeInput(task, &Console::takeLine, {out, static_cast<size_t>(capacity)});
}

int64_t jade_readInputBytes(Task* task, char* out, int64_t capacity) {
    // Where a cancellation could end the wait, all stays in the console until the input has ended.
    auto take = task->runtime().hasSpawned ? &Console::takeBytesAtEnd : &Console::takeBytes;
    return takeInput(task, take, {out, static_cast<size_t>(capacity)});
}

void jade_exitProcess(Task* task, int64_t status) {
    task->runtime().console.flush();
    _exit(static_cast<int>(status));
}

int64_t jade_argumentCount(Task* task) { return std::ssize(task->runtime().settings.arguments); }

const char* jade_argument(Task* task, int64_t index) { return task->runtime().settings.arguments[index]; }

const char* jade_environmentValue(Task* /*task*/, const char* name) { return std::getenv(name); }

int64_t jade_terminatedLength(Task* /*task*/, const char* text) {
    return text ? static_cast<int64_t>(std::strlen(text)) : -1;
}

int64_t jade_secureRandom(Task* /*task*/, char* out, int64_t count) {
    for (int64_t done = 0; done < count;) {
        int64_t more = orError(getrandom(out + done, count - done, 0));
        if (more < 0 && more != -EINTR) return more;
        done += std::max<int64_t>(more, 0);
    }
    return count;
}

} // namespace jade::rt

// The intrinsics behind `Console` and `Env`.

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/scheduler/task.h"

namespace jade::rt {

void jade_writeOutput(Task* task, const char* bytes, int64_t count) {
    task->runtime.console.write({bytes, size_t(count)});
}

void jade_writeError(Task* task, const char* bytes, int64_t count) {
    task->runtime.console.writeError({bytes, size_t(count)});
}

int64_t jade_awaitInputLine(Task* task) { return static_cast<int64_t>(task->runtime.console.awaitLine()); }

void jade_takeInput(Task* task, char* out, int64_t count) { task->runtime.console.takeInput(out, count); }

int64_t jade_argumentCount(Task* task) { return std::ssize(task->runtime.arguments); }

const char* jade_argument(Task* task, int64_t index) { return task->runtime.arguments[index]; }

const char* jade_environmentValue(Task* /*task*/, const char* name) { return std::getenv(name); }

int64_t jade_terminatedLength(Task* /*task*/, const char* text) {
    return text ? static_cast<int64_t>(std::strlen(text)) : -1;
}

} // namespace jade::rt

#pragma once

// What C libraries call back, so that their work for an isolated context counts against its budget and can be stopped.

#include "runtime-rt/scheduler/task.h"

namespace jade::rt {

/// What `libraryHook` gives the address of. stdlib/jade/c_hooks.jdl has the same list.
enum class LibraryHook : uint8_t {
    SqliteAllocator,
    SqliteAuthorizer,
    SqliteBusyHandler,
    SqliteProgressHandler,
    SqliteExtension,
    OpenSslAllocate,
    OpenSslReallocate,
    OpenSslFree,
};

/// On whose behalf a C function runs. It is made by the task, and may be used on a thread of the blocking pool.
class CallerOfC {
public:
    explicit CallerOfC(const Task& task);

    /// Whether the call that this thread is in is for an isolated context's own code; and whether its task has been
    /// terminated.
    static bool isIsolated();
    static bool isTerminated();

    /// Runs the adapter, and gives its `errno`.
    int64_t run(Adapter adapter, char* frame) const;
    /// Afterwards: has the task trap at its next check if the call has taken it over its budget.
    void settle(Task& task) const;

    /// Null if nobody pays for what it allocates.
    Context* const meter;
    const Confinement* const confinement;
    const bool isInCleanup;
    const int64_t usedBytesBefore;
};

/// The address for `sqlite3_auto_extension`. In sqlite_extension.cpp.
uintptr_t sqliteExtension();

} // namespace jade::rt

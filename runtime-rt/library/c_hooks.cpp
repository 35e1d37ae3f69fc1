#include "runtime-rt/library/c_hooks.h"

#include "runtime-rt/intrinsics.h"
#include "runtime-rt/jme/contexts.h"
#include "runtime-rt/scheduler/isolation.h"

#include "support/check.h"
#include <strings.h>
#include <unistd.h>

namespace jade::rt {
namespace {

/// The call that this thread is in, if it is an isolated context's. An allocator of C gets no argument to say so.
thread_local const CallerOfC* currentCaller = nullptr; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

/// Precedes each block, so that its meter gets the bytes back on whichever thread it is freed.
struct alignas(max_align_t) BlockHeader {
    Context* meter;
    size_t size;

    static BlockHeader* of(void* block) { return block ? static_cast<BlockHeader*>(block) - 1 : nullptr; }
    void refund() const {
        if (meter) meter->credit(sizeof(BlockHeader) + size);
    }
};

/// How far a block may take the caller over its budget. It is negative outside cleanup code, so that there is room to
/// handle the error; and more so for a page of a database, so that a statement which deletes some can still run.
int64_t allowedExcess(const CallerOfC& caller, size_t size) {
    constexpr size_t PageBytes = 4096;
    constexpr int64_t LargestReserve = int64_t{1} << 20;
    if (caller.isInCleanup) return Context::CleanupMargin;
    int64_t reserve = std::min(caller.meter->tightestBudget() / 8, LargestReserve);
    return size >= PageBytes ? -reserve : -reserve / 2;
}

/// As `realloc`. If it `mayRefuse`, it also gives null for what does not fit the caller's budget.
void* resizeBlock(void* block, size_t size, bool mayRefuse) {
    if (size > PTRDIFF_MAX) return nullptr;
    // SQLite asks the progress handler neither while it prepares a statement nor in code without a jump.
    if (mayRefuse && CallerOfC::isTerminated() && !currentCaller->isInCleanup) return nullptr;
    BlockHeader former = block ? *BlockHeader::of(block) : BlockHeader{};
    BlockHeader fresh{currentCaller ? currentCaller->meter : nullptr, size};
    if (fresh.meter) {
        auto growth = static_cast<int64_t>(size - (former.meter == fresh.meter ? former.size : 0));
        if (mayRefuse && growth > 0 && fresh.meter->excess() + growth > allowedExcess(*currentCaller, size))
            return nullptr;
        fresh.meter->add(sizeof(BlockHeader) + size);
    }
    auto* header = static_cast<BlockHeader*>(std::realloc(BlockHeader::of(block), sizeof(BlockHeader) + size));
    (header ? former : fresh).refund();
    return header ? new (header) BlockHeader(fresh) + 1 : nullptr;
}

void freeBlock(void* block) {
    if (block) BlockHeader::of(block)->refund();
    std::free(BlockHeader::of(block));
}

/// `sqlite3_mem_methods`. SQLite reports a refusal as an error of the statement.
constexpr struct {
    void* (*allocate)(int) = [](int size) { return resizeBlock(nullptr, size, true); };
    void (*free)(void*) = freeBlock;
    void* (*reallocate)(void*, int) = [](void* block, int size) { return resizeBlock(block, size, true); };
    int (*sizeOf)(void*) = [](void* block) { return static_cast<int>(BlockHeader::of(block)->size); };
    int (*roundUp)(int) = [](int size) { return (size + 7) / 8 * 8; };
    int (*start)(void*) = [](void*) { return 0; };
    void (*stop)(void*) = [](void*) {};
    void* data = nullptr;
} SqliteAllocator;

/// The pragmas to which an isolated context may give a value. Each acts on one connection or its database only, and
/// takes no memory, file or thread past the allocator.
constexpr std::array HarmlessPragmas{
    "analysis_limit",
    "application_id",
    "auto_vacuum",
    "automatic_index",
    "cache_size",
    "cache_spill",
    "case_sensitive_like",
    "cell_size_check",
    "checkpoint_fullfsync",
    "defer_foreign_keys",
    "encoding",
    "foreign_key_check",
    "foreign_key_list",
    "foreign_keys",
    "fullfsync",
    "ignore_check_constraints",
    "incremental_vacuum",
    "index_info",
    "index_list",
    "index_xinfo",
    "integrity_check",
    "journal_mode",
    "journal_size_limit",
    "legacy_alter_table",
    "locking_mode",
    "max_page_count",
    "optimize",
    "page_size",
    "query_only",
    "quick_check",
    "read_uncommitted",
    "recursive_triggers",
    "reverse_unordered_selects",
    "schema_version",
    "secure_delete",
    "synchronous",
    "table_info",
    "table_list",
    "table_xinfo",
    "trusted_schema",
    "user_version",
    "wal_autocheckpoint",
    "wal_checkpoint",
    "writable_schema",
};

int authorizeSql(void* /*data*/, int action, const char* name, const char* value, const char* /*database*/,
                 const char* /*trigger*/) {
    constexpr int Allow = 0, Deny = 1, PragmaAction = 19;
    if (action != PragmaAction || !value) return Allow;
    auto isNamed = [&](const char* pragma) { return strcasecmp(pragma, name) == 0; };
    return std::ranges::any_of(HarmlessPragmas, isNamed) ? Allow : Deny;
}

/// Waits a little for another connection's lock, and says whether to try again. The first argument is the timeout.
int awaitSqlLock(void* milliseconds, int attempts) {
    constexpr int StepMilliseconds = 2;
    if (CallerOfC::isTerminated() || intptr_t{attempts} * StepMilliseconds >= reinterpret_cast<intptr_t>(milliseconds))
        return 0;
    usleep(StepMilliseconds * 1000);
    return 1;
}

/// Whether to interrupt the statement. The flag is a word that `atomicSwap` writes.
int isSqlToStop(void* flag) {
    return std::atomic_ref(*static_cast<uint64_t*>(flag)).load() != 0 || CallerOfC::isTerminated() ? 1 : 0;
}

// OpenSSL is refused nothing, since it would never try again to set up what all contexts share.
void* allocateForOpenSsl(size_t size, const char* /*file*/, int /*line*/) {
    return size == 0 ? nullptr : resizeBlock(nullptr, size, false);
}

void* reallocateForOpenSsl(void* block, size_t size, const char* /*file*/, int /*line*/) {
    return size == 0 ? (freeBlock(block), nullptr) : resizeBlock(block, size, false);
}

void freeForOpenSsl(void* block, const char* /*file*/, int /*line*/) { freeBlock(block); }

} // namespace

CallerOfC::CallerOfC(const Task& task)
    : meter(isolateOf(task) ? meterOf(task) : nullptr), confinement(task.confinement), isInCleanup(task.isShielded),
      usedBytesBefore(meter ? meter->usedBytes.load(std::memory_order_relaxed) : 0) {}

bool CallerOfC::isIsolated() { return currentCaller && currentCaller->confinement->isolate; }

bool CallerOfC::isTerminated() { return currentCaller && currentCaller->confinement->isTerminated; }

/// It is not inlined, since the addresses of `errno` and `currentCaller` change when a task changes threads.
[[gnu::noinline]] int64_t CallerOfC::run(Adapter adapter, char* frame) const {
    if (confinement) currentCaller = this;
    errno = 0;
    adapter(frame);
    if (confinement) currentCaller = nullptr;
    return errno;
}

void CallerOfC::settle(Task& task) const {
    if (meter && meter->usedBytes.load(std::memory_order_relaxed) > usedBytesBefore && meter->excess() > 0)
        task.noteOverBudget();
}

uint64_t jade_libraryHook(Task* /*task*/, int64_t which) {
    switch (static_cast<LibraryHook>(which)) {
    case LibraryHook::SqliteAllocator: return reinterpret_cast<uintptr_t>(&SqliteAllocator);
    case LibraryHook::SqliteAuthorizer: return reinterpret_cast<uintptr_t>(&authorizeSql);
    case LibraryHook::SqliteBusyHandler: return reinterpret_cast<uintptr_t>(&awaitSqlLock);
    case LibraryHook::SqliteProgressHandler: return reinterpret_cast<uintptr_t>(&isSqlToStop);
    case LibraryHook::SqliteExtension: return sqliteExtension();
    case LibraryHook::OpenSslAllocate: return reinterpret_cast<uintptr_t>(&allocateForOpenSsl);
    case LibraryHook::OpenSslReallocate: return reinterpret_cast<uintptr_t>(&reallocateForOpenSsl);
    case LibraryHook::OpenSslFree: return reinterpret_cast<uintptr_t>(&freeForOpenSsl);
    }
    JADE_UNREACHABLE("the library asks only for hooks that there are");
}

} // namespace jade::rt

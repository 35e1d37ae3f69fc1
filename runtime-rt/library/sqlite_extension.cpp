// An extension that SQLite runs for each new connection, once an isolated context uses SQLite.
//
// SQLite cannot be interrupted within a call of an SQL function, and a few of its own take the product of their
// arguments' lengths in time. An isolated context's connection gets versions with the same results that take linear
// time or notice a termination. The extension also keeps SQLite's files out of the descriptors that are the host's.

#include "runtime-rt/jme/isolate.h"
#include "runtime-rt/library/c_hooks.h"

#include <cstring>
#include <fcntl.h>
#include <string_view>
#include <unistd.h>

// With this, the header only declares the table of functions. The runtime is not linked with SQLite.
#define SQLITE_CORE
#include <sqlite3ext.h>

namespace jade::rt {
namespace {

/// `LIKE` and `GLOB` stay SQLite's own, since only those can use an index. This bounds their time for each byte.
constexpr int LongestPattern = 1000;

/// An SQL function gets no argument that leads to it.
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
std::atomic<const sqlite3_api_routines*> sqliteRoutines = nullptr;

const sqlite3_api_routines& sqlite() { return *sqliteRoutines.load(std::memory_order_relaxed); }

/// The data is null for NULL, and if SQLite has no memory for the conversion, which then fails the statement.
std::string_view textOf(sqlite3_value* value) {
    const auto* text = reinterpret_cast<const char*>(sqlite().value_text(value));
    return {text, text ? static_cast<size_t>(sqlite().value_bytes(value)) : 0};
}

std::string_view bytesOf(sqlite3_value* value) {
    const auto* bytes = static_cast<const char*>(sqlite().value_blob(value));
    return {bytes ? bytes : "", bytes ? static_cast<size_t>(sqlite().value_bytes(value)) : 0};
}

/// The first position from `start` on. Unlike `string_view::find`, it takes linear time.
size_t positionOf(std::string_view wanted, std::string_view text, size_t start) {
    const void* found = memmem(text.data() + start, text.size() - start, wanted.data(), wanted.size());
    return found ? static_cast<const char*>(found) - text.data() : std::string_view::npos;
}

bool isContinuationByte(char byte) { return (byte & 0xC0) == 0x80; }

/// `instr(text, wanted)` counts characters, or bytes if both are blobs.
void findText(sqlite3_context* call, int /*count*/, sqlite3_value** arguments) {
    bool areBlobs =
        sqlite().value_type(arguments[0]) == SQLITE_BLOB && sqlite().value_type(arguments[1]) == SQLITE_BLOB;
    std::string_view text = areBlobs ? bytesOf(arguments[0]) : textOf(arguments[0]);
    std::string_view wanted = areBlobs ? bytesOf(arguments[1]) : textOf(arguments[1]);
    if (!text.data() || !wanted.data()) return;

    size_t position = positionOf(wanted, text, 0);
    if (position == std::string_view::npos) return sqlite().result_int(call, 0);
    if (areBlobs || position == 0) return sqlite().result_int(call, static_cast<int>(position) + 1);
    // A match begins only where a character does.
    if (isContinuationByte(wanted[0])) return sqlite().result_int(call, 0);
    auto continuations = std::count_if(text.data() + 1, text.data() + position, isContinuationByte);
    sqlite().result_int(call, static_cast<int>(position - continuations) + 1);
}

/// `replace(text, wanted, replacement)`.
void replaceText(sqlite3_context* call, int /*count*/, sqlite3_value** arguments) {
    std::string_view text = textOf(arguments[0]);
    std::string_view wanted = textOf(arguments[1]);
    if (!text.data() || !wanted.data()) return;
    if (wanted.empty() || wanted[0] == '\0') return sqlite().result_value(call, arguments[0]);
    std::string_view replacement = textOf(arguments[2]);
    if (!replacement.data()) return;

    // Calls `emit` with each piece of the result.
    auto forEachPiece = [&](auto emit) {
        size_t start = 0;
        for (size_t match = 0; (match = positionOf(wanted, text, start)) != std::string_view::npos;) {
            emit(std::string_view{text.data() + start, match - start});
            emit(replacement);
            start = match + wanted.size();
        }
        emit(std::string_view{text.data() + start, text.size() - start});
    };
    size_t size = 0;
    forEachPiece([&](std::string_view piece) { size += piece.size(); });
    if (std::cmp_greater(size, sqlite().limit(sqlite().context_db_handle(call), SQLITE_LIMIT_LENGTH, -1)))
        return sqlite().result_error_toobig(call);
    auto* result = static_cast<char*>(sqlite().malloc64(size + 1));
    if (!result) return sqlite().result_error_nomem(call);
    char* end = result;
    forEachPiece([&](std::string_view piece) { end = std::ranges::copy(piece, end).out; });
    sqlite().result_text(call, result, static_cast<int>(size), sqlite().free);
}

/// The size of the first of the characters, up to a zero byte, with which the text begins or ends. 0 if there is none.
size_t matchingCharacter(const char* characters, std::string_view text, bool isAtEnd) {
    while (*characters != '\0') {
        size_t size = 1;
        if (static_cast<uint8_t>(*characters) >= 0xC0)
            while (isContinuationByte(characters[size])) ++size;
        if (size <= text.size() && std::memcmp(isAtEnd ? text.end() - size : text.begin(), characters, size) == 0)
            return size;
        characters += size;
    }
    return 0;
}

/// `trim(text, characters)`, `ltrim` and `rtrim`.
template <bool TrimsStart, bool TrimsEnd>
void trimText(sqlite3_context* call, int /*count*/, sqlite3_value** arguments) {
    std::string_view text = textOf(arguments[0]);
    const char* characters = textOf(arguments[1]).data();
    if (!text.data() || !characters) return;
    for (bool isAtEnd : {false, true}) {
        if (!(isAtEnd ? TrimsEnd : TrimsStart)) continue;
        while (size_t size = matchingCharacter(characters, text, isAtEnd)) {
            if (CallerOfC::isTerminated()) return sqlite().result_error_code(call, SQLITE_INTERRUPT);
            isAtEnd ? text.remove_suffix(size) : text.remove_prefix(size);
        }
    }
    sqlite().result_text(call, text.data(), static_cast<int>(text.size()), SQLITE_TRANSIENT);
}

/// It asks for a free descriptor first, since closing the file again would drop this process's locks on it.
int openForSqlite(const char* path, int flags, int mode) {
    if (CallerOfC::isIsolated()) {
        int lowestFree = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
        if (lowestFree >= 0) ::close(lowestFree);
        if (lowestFree >= 0 && !isDescriptorForGuests(lowestFree)) {
            errno = EMFILE;
            return -1;
        }
    }
    return open(path, flags, mode);
}

int extendConnection(sqlite3* connection, char** /*error*/, const sqlite3_api_routines* routines) {
    if (!CallerOfC::isIsolated()) return SQLITE_OK;
    if (sqliteRoutines.exchange(routines) != routines) {
        sqlite3_vfs* files = routines->vfs_find(nullptr);
        files->xSetSystemCall(files, "open", reinterpret_cast<sqlite3_syscall_ptr>(&openForSqlite));
    }
    routines->limit(connection, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, LongestPattern);

    struct Function {
        const char* name;
        int argumentCount;
        void (*code)(sqlite3_context*, int, sqlite3_value**);
    };
    static constexpr std::array<Function, 5> Functions{{
        {"instr", 2, findText},
        {"replace", 3, replaceText},
        {"trim", 2, trimText<true, true>},
        {"ltrim", 2, trimText<true, false>},
        {"rtrim", 2, trimText<false, true>},
    }};
    // Indexes and views may use them, like the built-in ones.
    constexpr int Flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;
    for (auto [name, argumentCount, code] : Functions) {
        int result = routines->create_function(connection, name, argumentCount, Flags, nullptr, code, nullptr, nullptr);
        if (result != SQLITE_OK) return result;
    }
    return SQLITE_OK;
}

} // namespace

uintptr_t sqliteExtension() { return reinterpret_cast<uintptr_t>(&extendConnection); }

} // namespace jade::rt

// Recording and reporting traps.

#include "runtime-rt/scheduler/runtime.h"

#include "runtime-rt/jme/contexts.h"
#include "runtime-rt/jme/region.h"
#include "runtime-rt/scheduler/isolation.h"
#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <unistd.h>

namespace jade::rt {
namespace {

/// A trap's message is kept outside all budgets while the task unwinds, and each piece of cleanup code can add one.
constexpr size_t LongestGuestMessage = 4096;

std::string_view messageOf(const Task& task, const Text& text) {
    std::string_view bytes = text.bytes();
    if (!isolateOf(task) || bytes.size() <= LongestGuestMessage) return bytes;
    // It ends before a character, not within one.
    size_t length = LongestGuestMessage;
    while ((bytes[length] & 0xC0) == 0x80) --length;
    bytes.remove_suffix(bytes.size() - length);
    return bytes;
}

const char* formatOf(Trap kind) {
    switch (kind) {
    case Trap::Overflow: return "integer overflow";
    case Trap::DivisionByZero: return "division by zero";
    case Trap::Shift: return "cannot shift by %" PRId64 " in a type of %" PRId64 " bits";
    case Trap::Index: return "index %" PRId64 " is out of range for a length of %" PRId64;
    case Trap::Conversion: return "the value does not fit the type after `as`";
    case Trap::StackOverflow: return "stack overflow";
    case Trap::FieldInUse: return "a field of a shared object is touched while it is passed inout";
    case Trap::VariableInUse: return "a captured variable is touched while it is passed inout";
    case Trap::ValueInUse: return "a value with a Drop method is changed while it is borrowed";
    case Trap::DyingObject: return "a dying object cannot be stored";
    case Trap::OutOfMemory: return "out of memory";
    case Trap::NoC: return "C cannot be called while compiling";
    case Trap::Interrupted: return "deadlock: every task waits, and nothing can wake one";
    case Trap::None:
    case Trap::Message: break;
    }
    return "";
}

/// Appends UTF-8 from a context that was not given the console. A trap's report goes there all the same, so the text is
/// cut short, and neither breaks the line nor steers the terminal.
void appendEscaped(Buffer<char>& out, std::string_view text) {
    constexpr size_t MostBytes = 1000;
    size_t at = 0;
    while (at < std::min(text.size(), MostBytes)) {
        auto first = static_cast<uint8_t>(text[at]);
        // `substr` would need the C++ library for its error.
        size_t length = std::min<size_t>(std::max(1, std::countl_one(first)), text.size() - at);
        std::string_view bytes(&text[at], length);
        uint32_t code = first & (0xffU >> std::countl_one(first));
        for (size_t next = 1; next < length; ++next) code = code << 6 | (static_cast<uint8_t>(bytes[next]) & 0x3fU);
        // The two upper ranges are Unicode's line separators, and the characters that change the direction of text.
        bool isControl = code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
                         (code >= 0x2066 && code <= 0x2069);
        if (isControl)
            appendFormatted(out, "\\u{%" PRIx32 "}", code);
        else
            out.append(bytes);
        at += bytes.size();
    }
    if (at < text.size()) out.append(std::string_view("..."));
}

} // namespace

void appendFormatted(Buffer<char>& text, const char* format, ...) { // NOLINT(modernize-avoid-variadic-functions)
    char* formatted = nullptr;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&formatted, format, arguments);
    va_end(arguments);
    if (length < 0) exitOutOfMemory();
    text.append({formatted, static_cast<size_t>(length)});
    std::free(formatted);
}

void appendSite(Buffer<char>& text, const Site& site) {
    appendFormatted(text, "%s:%u:%u", site.file(), site.line, site.column);
}

void jade_trap(Task* task, const Site* site, Trap kind, uint64_t first, uint64_t second) {
    dispose(std::exchange(task->trap, create<TrapRecord>()));
    task->trap->isCancellation = kind == Trap::Interrupted && (task->mustUnwind() || task->isTerminated());
    // Waits until all that are cancelled with it have been told, so that none takes its cleanup for a normal end.
    if (task->trap->isCancellation) Guard passed(task->worker().liveLock);
    const auto* text = std::bit_cast<const Text*>(first);
    if (kind == Trap::Message && task->context && (task->context->restrictions & Context::NoConsole) != 0)
        appendEscaped(task->trap->message, messageOf(*task, *text));
    else if (kind == Trap::Message)
        task->trap->message.append(messageOf(*task, *text));
    else if (const Region* region = task->region; kind == Trap::OutOfMemory && region && region->oversizeBytes > 0)
        appendFormatted(task->trap->message, "an object of %zu bytes does not fit the arena's cells of %zu",
                        region->oversizeBytes, region->config.cellBytes);
    else if (kind == Trap::OutOfMemory && std::exchange(task->isOverBudget, false) && meterOf(*task))
        appendFormatted(task->trap->message, "the context has gone over its memory budget of %" PRId64 " bytes",
                        meterOf(*task)->tightestBudget());
    else if (kind == Trap::OutOfMemory && region && region->isOverBudget)
        appendFormatted(task->trap->message, "the arena has gone over its budget of %zu bytes", region->config.budget);
    else if (!task->trap->isCancellation)
        appendFormatted(task->trap->message, formatOf(kind), first, second);
    jade_trace(task, site, Trapped);
}

void jade_trace(Task* task, const Site* site, Status status) {
    if (status != Trapped || !site || site->line == 0) return;
    TrapRecord& trap = *task->trap;
    if (!trap.position && !site->isLibrary) trap.position = site;
    if (trap.isCancellation) return;
    if (trap.furtherFrames == 0 && !trap.frames.empty() && trap.frames.end()[-1].site == site)
        ++trap.frames.end()[-1].repeats;
    else if (trap.frames.size() < TrapRecord::KeptFrames)
        trap.frames.push({site, 1});
    else
        ++trap.furtherFrames;
}

void jade_shield(Task* task, Code code, void* argument) {
    TrapRecord* outer = std::exchange(task->trap, nullptr);
    bool wasUnwinding = std::exchange(task->isUnwinding, outer != nullptr);
    bool wasShielded = std::exchange(task->isShielded, true);
    if (task->shelter) ++task->shelter->cleanups;
    // What begins after a termination is all the library's code, which gets its own time.
    bool isTerminated = task->confinement && task->isTerminated();
    int64_t outerPatience = isTerminated ? std::exchange(task->confinement->patienceEnd, 0) : 0;
    if (task->run(code, argument) != Success && task->trap && !task->trap->isCancellation &&
        Isolate::admitsReport(isolateOf(*task), task->runtime()))
        task->runtime().report(*task->trap);
    if (isTerminated) task->confinement->patienceEnd = outerPatience;
    if (task->shelter) --task->shelter->cleanups;
    task->isShielded = wasShielded;
    task->isUnwinding = wasUnwinding;
    dispose(std::exchange(task->trap, outer));
    // A check in there may have lowered the limit, or put off a cancellation.
    if (task->stack->isDeep || task->isCancelled() || task->region || task->isOverBudget) task->resetLimit();
}

bool Isolate::admitsReport(Isolate* isolate, Runtime& runtime) {
    constexpr int64_t ReportsPerMinute = 10;
    constexpr int64_t MinuteNanos = 60'000'000'000;
    auto lacksConsole = [](const Isolate* one) {
        return one && (one->context->restrictions & Context::NoConsole) != 0;
    };
    if (!lacksConsole(isolate)) return true;
    // Otherwise it would get further reports by activating further contexts.
    while (lacksConsole(isolate->outer)) isolate = isolate->outer;
    int64_t now = runtime.events.now();
    int64_t count = 0;
    {
        Guard guard(isolate->lock_);
        if (now >= isolate->minuteEnd_) {
            isolate->minuteEnd_ = now + MinuteNanos;
            isolate->recentTraps_ = 0;
        }
        count = ++isolate->recentTraps_;
    }
    if (count == ReportsPerMinute + 1)
        runtime.console.writeError(
            "trap: an isolated context keeps trapping; for up to a minute, that is not reported\n");
    return count <= ReportsPerMinute;
}

void Runtime::report(const TrapRecord& trap) {
    Buffer<char> text;
    text.append(std::string_view("trap: "));
    text.append(trap.message);
    text.append(std::string_view(trap.position ? "\n  at " : ""));
    if (trap.position) appendSite(text, *trap.position);
    if (!program.isRelease && !trap.frames.empty()) {
        text.append(std::string_view("\nbacktrace:"));
        for (auto [site, repeats] : trap.frames) {
            appendFormatted(text, "\n  %s at ", site->function());
            appendSite(text, *site);
            if (repeats > 1) appendFormatted(text, " (%u times)", repeats);
        }
        if (trap.furtherFrames > 0) appendFormatted(text, "\n  and %zu more", trap.furtherFrames);
    }
    text.push('\n');
    console.writeError({text.begin(), text.size()});
}

void Runtime::reportStoredWhileDying(const char* type) {
    TrapRecord trap;
    appendFormatted(trap.message, "%s: a `%s`", formatOf(Trap::DyingObject), type);
    report(trap);
}

void Runtime::exitOutOfMemory() {
    console.flush();
    rt::exitOutOfMemory();
}

void exitOutOfMemory() {
    dprintf(STDERR_FILENO, "trap: %s\n", formatOf(Trap::OutOfMemory));
    _exit(TrapExitStatus);
}

} // namespace jade::rt

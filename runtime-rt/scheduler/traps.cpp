// Recording and reporting traps.

#include "runtime-rt/scheduler/task.h"

#include <cinttypes>
#include <cstdio>
#include <unistd.h>

namespace jade::rt {
namespace {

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
    case Trap::None:
    case Trap::Message: break;
    }
    return "";
}

} // namespace

void jade_trap(Task* task, uint32_t site, Trap kind, uint64_t first, uint64_t second) {
    task->trap = {};
    if (kind == Trap::Message) {
        auto* text = reinterpret_cast<List*>(first); // NOLINT(performance-no-int-to-ptr)
        task->trap.message.append({text->items(), static_cast<size_t>(text->length)});
    } else {
        std::array<char, 128> text{};
        int length = std::snprintf(text.data(), text.size(), formatOf(kind), first, second);
        task->trap.message.append({text.data(), static_cast<size_t>(length)});
    }
    jade_trace(task, site, Trapped);
}

void jade_trace(Task* task, uint32_t site, Status status) {
    if (status != Trapped || site == 0) return;
    TrapRecord& trap = task->trap;
    if (trap.position == 0 && !task->runtime.program.sites[site].isLibrary) trap.position = site;
    if (trap.furtherFrames == 0 && !trap.frames.empty() && trap.frames.end()[-1].site == site)
        ++trap.frames.end()[-1].repeats;
    else if (trap.frames.size() < TrapRecord::KeptFrames)
        trap.frames.push({site, 1});
    else
        ++trap.furtherFrames;
}

void jade_shield(Task* task, Code code, void* argument) {
    TrapRecord outer = std::move(task->trap);
    uintptr_t limit = task->stackLimit;
    bool wasShielded = std::exchange(task->isShielded, true);
    if (!wasShielded) task->stackLimit -= Stack::Reserve;
    if (task->run(code, argument) != Success) task->runtime.report(task->trap);
    task->isShielded = wasShielded;
    task->stackLimit = limit;
    task->trap = std::move(outer);
}

void Runtime::report(const TrapRecord& trap) {
    console.writeError("trap: ");
    console.writeError({trap.message.begin(), trap.message.size()});
    console.writeError("\n");
    auto printSite = [&](const Site& site) {
        console.printError("%s:%u:%u", program.strings + site.file, site.line, site.column);
    };
    if (trap.position != 0) {
        console.writeError("  at ");
        printSite(program.sites[trap.position]);
        console.writeError("\n");
    }
    if (program.isRelease || trap.frames.empty()) return;
    console.writeError("backtrace:\n");
    for (auto [site, repeats] : trap.frames) {
        console.printError("  %s at ", program.strings + program.sites[site].function);
        printSite(program.sites[site]);
        console.printError(repeats > 1 ? " (%u times)\n" : "\n", repeats);
    }
    if (trap.furtherFrames > 0) console.printError("  and %zu more\n", trap.furtherFrames);
}

void Runtime::reportStoredWhileDying(const char* type) {
    console.printError("trap: %s: a `%s`\n", formatOf(Trap::DyingObject), type);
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

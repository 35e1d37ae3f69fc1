// The beginning and the end of a program.

#include "runtime-rt/scheduler/task.h"

#include <cinttypes>
#include <numeric>
#include <sys/mman.h>
#include <ucontext.h>

namespace jade::rt {
namespace {

constexpr size_t StackSize = size_t{256} << 20;

struct MainCall {
    Task& task;
    Status status = Success;
    int32_t result = 0;
};

/// `makecontext` hands over only ints.
void enterMain(uint32_t high, uint32_t low) {
    auto* call = reinterpret_cast<MainCall*>(uintptr_t{high} << 32 | low); // NOLINT(performance-no-int-to-ptr)
    call->status = call->task.run(call->task.runtime.program.entry, &call->result);
}

} // namespace

Stack::Stack() {
    // Under a limit on address space, a smaller stack is better than none.
    for (size_t size = StackSize; size > 2 * Reserve; size /= 2) {
        void* memory =
            mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
        if (memory == MAP_FAILED) continue;
        bytes_ = {static_cast<char*>(memory), size};
        return;
    }
    exitOutOfMemory();
}

Stack::~Stack() { munmap(bytes_.data(), bytes_.size()); }

void Runtime::begin() {
    const char* setting = program.isRelease ? nullptr : std::getenv("JADE_LEAK_CHECK");
    if (setting && std::string_view(setting) == "1") heap.countObjects(program.typeCount);
}

int Runtime::end(const Task& main, Status status, int32_t result) {
    console.flush();
    if (status != Success) report(main.trap);
    std::span<const int64_t> live = heap.liveObjects();
    if (int64_t total = std::accumulate(live.begin(), live.end(), int64_t{0}); total != 0) {
        console.printError("leak: %" PRId64 " objects\n", total);
        for (size_t type = 0; type < program.typeCount; ++type)
            if (live[type] != 0) console.printError("  %" PRId64 " of %s\n", live[type], program.types[type].name);
    }
    return status == Success ? result : TrapExitStatus;
}

int jade_main(const ProgramInfo* program, int argumentCount, char** arguments) {
    Runtime runtime(*program, std::span(arguments, argumentCount).subspan(argumentCount > 0 ? 1 : 0));
    Stack stack;
    Task task(runtime, stack);
    MainCall call{task};
    runtime.begin();

    ucontext_t outside;
    ucontext_t inside;
    getcontext(&inside);
    inside.uc_stack = {.ss_sp = stack.bytes().data(), .ss_flags = 0, .ss_size = stack.bytes().size()};
    inside.uc_link = &outside;
    auto address = reinterpret_cast<uintptr_t>(&call);
    makecontext(&inside, reinterpret_cast<void (*)()>(enterMain), 2, uint32_t(address >> 32), uint32_t(address));
    swapcontext(&outside, &inside);
    return runtime.end(task, call.status, call.result);
}

} // namespace jade::rt

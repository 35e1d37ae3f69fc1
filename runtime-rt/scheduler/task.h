#pragma once

#include "runtime-rt/io/console.h"
#include "runtime-rt/jme/handle_table.h"
#include "runtime-rt/jme/heap.h"

namespace jade::rt {

constexpr int TrapExitStatus = 101;

/// A trap on its way out.
struct TrapRecord {
    static constexpr size_t KeptFrames = 32;

    Buffer<char> message;
    /// The innermost site outside the standard library.
    uint32_t position = 0;
    /// Innermost first. Calls from one site to itself count as one frame.
    struct Frame {
        uint32_t site;
        uint32_t repeats;
    };
    Buffer<Frame> frames;
    size_t furtherFrames = 0;
};

/// One run of a program. The compiler makes several, to compute constants, so nothing here is global.
struct Runtime {
    Runtime(const ProgramInfo& program, std::span<char* const> arguments) : program(program), arguments(arguments) {}

    const ProgramInfo& program;
    std::span<char* const> arguments;
    Console console;
    Heap heap;
    HandleTable handles;
    /// The state of the generator of hash seeds; 0 until the first is needed.
    uint64_t seedState = 0;

    /// Obeys `JADE_LEAK_CHECK`.
    void begin();
    /// Flushes the output, reports a trap and leaks, and gives the exit status.
    int end(const Task& main, Status status, int32_t result);
    void report(const TrapRecord& trap);
    void reportStoredWhileDying(const char* type);
    [[noreturn]] void exitOutOfMemory();
};

/// A large range of addresses whose memory is committed as it is used.
class Stack {
public:
    /// Below the limit, there is this much for the functions that do not check, and as much again for cleanup code.
    static constexpr size_t Reserve = size_t{8} << 20;

    Stack();
    Stack(const Stack&) = delete;
    Stack& operator=(const Stack&) = delete;
    ~Stack();

    std::span<char> bytes() const { return bytes_; }
    uintptr_t limit() const { return reinterpret_cast<uintptr_t>(bytes_.data()) + 2 * Reserve; }

private:
    std::span<char> bytes_;
};

struct Task : TaskHeader {
    Task(Runtime& runtime, const Stack& stack)
        : TaskHeader{stack.limit(), &runtime.heap.freeCells}, types(runtime.program.types), heap(runtime.heap),
          runtime(runtime) {}

    const TypeInfo* types;
    Heap& heap;
    Runtime& runtime;
    /// Set when the program's code is bytecode.
    Status (*interpret)(Task* task, Code code, void* argument) = nullptr;

    TrapRecord trap;
    bool isShielded = false;
    unsigned dropDepth = 0;
    Buffer<Object*> dying;

    Status run(Code code, void* argument) { return interpret ? interpret(this, code, argument) : code(this, argument); }
};

} // namespace jade::rt

// One small function for each opcode. Each ends by jumping to the next, so the machine's state stays in registers.
// This file is compiled without strict aliasing: a slot holds whatever was last put there.

#include "codegen/bytecode/machine.h"
#include "codegen/bytecode/step_costs.h"
#include "runtime-rt/intrinsics.h"

#include <cmath>

namespace jade::bytecode {
namespace {

template <typename Result, typename... Parameters>
uint64_t callWithWords(Result (*function)(rt::Task*, Parameters...), rt::Task* task, const uint64_t* words) {
    return [&]<size_t... Positions>(std::index_sequence<Positions...>) {
        if constexpr (std::is_void_v<Result>)
            return function(task, std::bit_cast<Parameters>(words[Positions])...), uint64_t{0};
        else
            return std::bit_cast<uint64_t>(function(task, std::bit_cast<Parameters>(words[Positions])...));
    }(std::index_sequence_for<Parameters...>());
}

uint64_t callIntrinsic(rt::Task* task, Intrinsic intrinsic, const uint64_t* words) {
    switch (intrinsic) {
#define JADE_RUNTIME(number, name, signature)                                                                          \
    case Intrinsic::name: return callWithWords(rt::jade_##name, task, words);
#include "runtime-rt/intrinsics.def"
    default: JADE_UNREACHABLE("lowering has turned the other intrinsics into instructions");
    }
}

void countHolder(rt::Task* task, rt::Object* object) {
    if (!isObject(object)) return;
    if (object->count > 0)
        object->count = static_cast<int32_t>(static_cast<uint32_t>(object->count) + 1);
    else if (object->count < 0)
        rt::jade_retain(task, object);
}

/// Otherwise, it counts one holder less.
bool isLastHolder(rt::Object* object) {
    if (!isObject(object) || object->count == 0) return false;
    if (object->count <= 1) return true;
    --object->count;
    return false;
}

void copy(char* to, const char* from, size_t size) { std::memmove(to, from, size); }

/// A field that is smaller than a word, or is made of such fields, is read as a word wherever it lies.
using Word [[gnu::aligned(1)]] = int64_t;
using UnsignedWord [[gnu::aligned(1)]] = uint64_t;

/// The words of opcodes.def. An instruction leaves `pc` just before the one that is to run next.
struct Step {
    const Instruction* pc;
    char* frame;
    rt::Task* task;
    const Handlers* handlers;
    const int32_t a = pc->a;
    const int32_t b = pc->b;
    const int32_t c = pc->c;
    const uint32_t d = pc->d;

    template <typename Value> static Value& at(char* address) { return *reinterpret_cast<Value*>(address); }
    char* slot(Slot offset) const { return frame + offset; }
    char* target(Slot pointer) const { return at<char*>(slot(pointer)); }
    rt::Object*& object(Slot pointer) const { return at<rt::Object*>(slot(pointer)); }
    rt::List*& list(Slot pointer) const { return at<rt::List*>(slot(pointer)); }
    char* item(Slot items, Slot index, size_t size) const {
        return list(items)->items() + at<int64_t>(slot(index)) * size;
    }
    static rt::Status& statusOf(char* address) { return at<rt::Status>(address + StatusSlot); }

    /// Before the runtime is called, which may call back or park the task.
    rt::Task* yield() const {
        task->frames = frame - c - sizeof(Frame);
        at<Frame>(task->frames) = {pc, frame};
        return task;
    }
    rt::Trap checkpoint(bool isLoop) const {
        uintptr_t lowest = isLoop ? rt::LoopFrame : reinterpret_cast<uintptr_t>(frame - c);
        if (lowest >= std::atomic_ref(task->stackLimit).load(std::memory_order_relaxed)) [[likely]]
            return rt::Trap::None;
        return rt::jade_checkpoint(yield(), lowest, d);
    }
    bool reserve() const {
        auto extra = at<int64_t>(slot(b));
        if (list(a)->isWritable(extra)) return true;
        rt::List* grown = rt::jade_reserve(yield(), list(a), extra, d);
        if (grown) list(a) = grown;
        return grown != nullptr;
    }
    bool evaluate() const {
        mir::ConstantId constant(b);
        Machine* machine = handlers->machine;
        yield();
        const char* value = machine->observer->valueOf(*task, constant);
        if (value)
            copy(target(a), value, machine->program.statics[machine->program.constants[constant].value].bytes.size());
        return value != nullptr;
    }
    void enter(const Instruction* entry) {
        frame -= c;
        at<const Instruction*>(slot(CallerSlot)) = std::exchange(pc, entry - 1);
    }
    void leave() {
        pc = at<const Instruction*>(slot(CallerSlot));
        frame += pc->c;
    }
    void fail(rt::Status status) {
        if (status == rt::Trapped) rt::jade_trace(task, handlers->machine->siteOf(pc), status);
        statusOf(frame) = status;
        pc += pc->failure - 1;
    }

    // NOLINTBEGIN(bugprone-macro-parentheses,readability-identifier-naming,readability-make-member-function-const)
#define WORD(address) (*reinterpret_cast<Word*>(address))
#define A WORD(slot(a))
#define B WORD(slot(b))
#define C WORD(slot(c))
#define UA (*reinterpret_cast<UnsignedWord*>(slot(a)))
#define UB (*reinterpret_cast<UnsignedWord*>(slot(b)))
#define UC (*reinterpret_cast<UnsignedWord*>(slot(c)))
#define FA at<double>(slot(a))
#define FB at<double>(slot(b))
#define FC at<double>(slot(c))
#define JUMP_IF(condition)                                                                                             \
    if (condition) {                                                                                                   \
        pc += c - 1;                                                                                                   \
        return Jumped;                                                                                                 \
    }
#define TRAP_WITH(kind, first, second) [[unlikely]] return task->worker().raised = {kind, first, second}, Raised
#define TRAP(kind) TRAP_WITH(rt::Trap::kind, 0, 0)
#define CHECK_INDEX                                                                                                    \
    if (UC >= uint64_t(list(b)->length)) TRAP_WITH(rt::Trap::Index, UC, uint64_t(list(b)->length))
#define CHECKED(operation, result, x, y)                                                                               \
    auto exact = x;                                                                                                    \
    if (__builtin_##operation##_overflow(x, y, &exact)) TRAP(Overflow);                                                \
    result = exact

    /// An instruction's outcome is one of these, or the status with which the run ends.
    static constexpr rt::Status WentOn = 2, Jumped = 3, Raised = 4;

#define JADE_OPCODE(name, operands, ...)                                                                               \
    [[gnu::always_inline]] rt::Status name() {                                                                         \
        __VA_ARGS__;                                                                                                   \
        return WentOn;                                                                                                 \
    }
#include "codegen/bytecode/opcodes.def"
    // NOLINTEND(bugprone-macro-parentheses,readability-identifier-naming,readability-make-member-function-const)
};

Handler handlerOf(const Instruction* pc, const Handlers* handlers) {
    return handlers->byOpcode[static_cast<size_t>(pc->opcode)];
}

[[gnu::noinline]] rt::Status raise(const Instruction* pc, char* frame, rt::Task* task, const Handlers* handlers) {
    rt::jade_trap(task, handlers->machine->siteOf(pc), task->worker().raised.kind, task->worker().raised.first,
                  task->worker().raised.second);
    if (Observer* observer = handlers->machine->observer) observer->trapped(*task, {pc, frame});
    Step::statusOf(frame) = rt::Trapped;
    pc += pc->failure;
    [[clang::musttail]] return handlerOf(pc, handlers)(pc, frame, task, handlers);
}

template <rt::Status (Step::*Execute)()>
rt::Status handle(const Instruction* pc, char* frame, rt::Task* task, const Handlers* handlers) {
    Step step{pc, frame, task, handlers};
    rt::Status outcome = (step.*Execute)();
    if (outcome == Step::Raised) [[clang::musttail]]
        return raise(pc, frame, task, handlers);
    if (outcome <= rt::Trapped) return outcome;
    // A jump that is taken has a dispatch of its own, which the processor predicts apart from the other.
    if (outcome == Step::Jumped) {
        asm volatile("");
        [[clang::musttail]] return handlerOf(step.pc + 1, handlers)(step.pc + 1, step.frame, task, handlers);
    }
    [[clang::musttail]] return handlerOf(step.pc + 1, handlers)(step.pc + 1, step.frame, task, handlers);
}

constexpr decltype(Handlers::byOpcode) Plain{{
#define JADE_OPCODE(name, operands, ...) handle<&Step::name>,
#include "codegen/bytecode/opcodes.def"
}};

[[gnu::noinline]] rt::Status tellObserver(const Instruction* pc, char* frame, rt::Task* task,
                                          const Handlers* handlers) {
    Machine* machine = handlers->machine;
    if (machine->stepsLeft == 0) return rt::Trapped;
    if (pc->opcode < Opcode::Emit) machine->stepsLeft = machine->observer->step(*task, {pc, frame});
    if (machine->stepsLeft == 0) return rt::Trapped;
    [[clang::musttail]] return Plain[static_cast<size_t>(pc->opcode)](pc, frame, task, handlers);
}

template <Opcode Code>
rt::Status observe(const Instruction* pc, char* frame, rt::Task* task, const Handlers* handlers) {
    Machine* machine = handlers->machine;
    if (canBeCostly(Code))
        if (uint64_t extra = extraSteps(*machine, *task, {pc, frame})) machine->observer->charge(extra);
    if (machine->stepsLeft <= 1) [[unlikely]]
        [[clang::musttail]] return tellObserver(pc, frame, task, handlers);
    machine->stepsLeft -= Code < Opcode::Emit ? 1 : 0;
    [[clang::musttail]] return Plain[static_cast<size_t>(Code)](pc, frame, task, handlers);
}

constexpr decltype(Handlers::byOpcode) Observed{{
#define JADE_OPCODE(name, operands, ...) observe<Opcode::name>,
#include "codegen/bytecode/opcodes.def"
}};

} // namespace

Handlers handlersFor(Machine& machine, const Routine* routines) {
    return {machine.observer && machine.observer->watchesSteps() ? Observed : Plain, routines, &machine};
}

} // namespace jade::bytecode

#include "runtime-rt/scheduler/context.h"

#include <algorithm>
#include <cstddef>

// Each target says how many words a saved context has, and in which of them the address to go on at is.
#if defined(__x86_64__)
// The last word stands for the address that a call would have pushed.
constexpr size_t ContextWords = 8, ResumeWord = 6;
#define JADE_SWITCH                                                                                                    \
    R"(
    .irp register, rbp, rbx, r12, r13, r14, r15
    push %\register
    .endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    mov %rdx, %rdi
    .irp register, r15, r14, r13, r12, rbx, rbp
    pop %\register
    .endr
    ret)"
#elif defined(__aarch64__)
constexpr size_t ContextWords = 20, ResumeWord = 11;
#define JADE_SWITCH                                                                                                    \
    R"(
    .macro each op
    .set offset, 0
    .irp register, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29, x30, d8, d9, d10, d11, d12, d13, d14, d15
    \op \register, [sp, offset]
    .set offset, offset + 8
    .endr
    .endm
    sub sp, sp, 160
    each str
    mov x3, sp
    str x3, [x0]
    mov sp, x1
    mov x0, x2
    each ldr
    add sp, sp, 160
    ret)"
#else
constexpr size_t ContextWords = 26, ResumeWord = 24;
#define JADE_SWITCH                                                                                                    \
    R"(
    .macro each op
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
    \op s\n, (8 * \n)(sp)
    f\op fs\n, (96 + 8 * \n)(sp)
    .endr
    \op ra, 192(sp)
    .endm
    addi sp, sp, -208
    each sd
    sd sp, 0(a0)
    mv sp, a1
    mv a0, a2
    each ld
    addi sp, sp, 208
    ret)"
#endif

asm(".text\n.globl jade_switch\n.type jade_switch, %function\n.p2align 4\njade_switch:" JADE_SWITCH
    "\n.size jade_switch, . - jade_switch");

namespace jade::rt {

char* newContext(char* top, void (*enter)(void*)) {
    auto** words = reinterpret_cast<void**>(top) - ContextWords;
    std::fill_n(words, ContextWords, nullptr);
    words[ResumeWord] = reinterpret_cast<void*>(enter);
    return reinterpret_cast<char*>(words);
}

} // namespace jade::rt

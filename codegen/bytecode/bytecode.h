#pragma once

#include "mir/sites.h"

// A register machine whose registers are bytes of the frame, laid out as native code lays values out.
//
// Frames grow downward. A frame's address is its upper end, so slots are negative offsets: first the instruction
// that made the call, then the status, the parameters, and the other locals.

namespace jade::bytecode {

enum class Opcode : uint8_t {
#define JADE_OPCODE(name, operands, ...) name,
#include "codegen/bytecode/opcodes.def"
};

using Slot = int32_t;
constexpr int32_t WordSize = 8;
constexpr Slot CallerSlot = -WordSize;
constexpr Slot StatusSlot = -2 * WordSize;

struct Instruction {
    Opcode opcode : 8 = Opcode::Halt;
    uint32_t d : 24 = 0;
    int32_t a = 0;
    int32_t b = 0;
    int32_t c = 0;
    /// Where it goes if it fails. Like every jump, this counts from the instruction itself.
    int32_t failure = 0;
    /// An offset into the sites of its routine.
    uint32_t site = 0;
};

/// The code of one function. Its address is what a program knows as the function's address.
struct Routine {
    /// Until the code is needed, an instruction that emits it.
    const Instruction* entry = nullptr;
    std::vector<Instruction> code;
    /// For each instruction, a source offset.
    std::vector<uint32_t> locations;
    std::vector<char> sites;
    /// For each local.
    std::vector<Slot> slots;
    int32_t frameSize = 0;
    /// The bytes below the frame into which it writes arguments.
    int32_t argumentSize = 0;
};

/// `addressOf` gives the value of a Static or Function operand.
Routine emit(mir::Program& program, const mir::Function& function,
             llvm::function_ref<uint64_t(const mir::Operand&)> addressOf);

/// Checks that every slot lies in the frame and every jump in the code. Describes the first fault.
std::optional<std::string> verify(const mir::Program& program, const Routine& routine);
std::string disassemble(const mir::Program& program, const mir::Function& function, const Routine& routine);
/// The whole program. Statics and functions show as their numbers, in place of addresses.
std::string disassemble(mir::Program& program);

} // namespace jade::bytecode

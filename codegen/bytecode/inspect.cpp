// The verifier and the disassembler. Both go by the operand kinds in opcodes.def.

#include "codegen/bytecode/bytecode.h"

namespace jade::bytecode {
namespace {

struct Description {
    StringRef name;
    StringRef operands;
};

constexpr std::array Descriptions{
#define JADE_OPCODE(name, operands, ...) Description{#name, operands},
#include "codegen/bytecode/opcodes.def"
};

auto operandsOf(const Instruction& instruction) {
    StringRef kinds = Descriptions[static_cast<size_t>(instruction.opcode)].operands;
    return std::array{std::pair(kinds[0], instruction.a), std::pair(kinds[1], instruction.b),
                      std::pair(kinds[2], instruction.c)};
}

bool goesOn(Opcode opcode) { return opcode != Opcode::Jump && (opcode < Opcode::Return || opcode > Opcode::Trap); }

} // namespace

std::optional<std::string> verify(const mir::Program& program, const Routine& routine) {
    if (routine.code.empty() || goesOn(routine.code.back().opcode)) return "the code runs past its end";
    for (auto [position, instruction] : llvm::enumerate(routine.code)) {
        auto fault = [&](StringRef what) { return fmt::format("instruction {} {}", position, what); };
        auto isInCode = [&](int64_t distance) { return position + distance < routine.code.size(); };
        if (instruction.opcode >= Opcode::Emit) return fault("belongs in no function");
        if (!isInCode(instruction.failure)) return fault("fails to a place outside the code");
        for (auto [kind, operand] : operandsOf(instruction)) {
            if (kind == 'S' && (operand >= CallerSlot || operand < -routine.frameSize - routine.argumentSize))
                return fault("has a slot outside the frame");
            if (kind == 'J' && !isInCode(operand)) return fault("jumps outside the code");
            if (kind == 'F' && (std::cmp_greater_equal(uint32_t(operand), program.functions.size()) ||
                                program.functions[mir::FunctionId(operand)].isRemoved()))
                return fault("calls no function");
        }
    }
    return std::nullopt;
}

std::string disassemble(const mir::Program& program, const mir::Function& function, const Routine& routine) {
    std::string text = fmt::format("{}: frame of {} bytes\n", function.name, routine.frameSize);
    for (auto [position, instruction] : llvm::enumerate(routine.code)) {
        SmallVector<std::string> parts;
        for (auto [kind, operand] : operandsOf(instruction)) {
            if (kind == 'S') parts.push_back(fmt::format("s{}", -operand));
            if (kind == 'N') parts.push_back(fmt::to_string(operand));
            if (kind == 'J') parts.push_back(fmt::format("-> {}", position + operand));
            if (kind == 'F') parts.push_back(program.functions[mir::FunctionId(operand)].name);
        }
        if (instruction.d != 0) parts.push_back(fmt::format("d={}", uint32_t{instruction.d}));
        if (instruction.failure != 0) parts.push_back(fmt::format("else {}", position + instruction.failure));
        std::string line =
            fmt::format("{:>6}  {:<16} {}", position, Descriptions[static_cast<size_t>(instruction.opcode)].name,
                        llvm::join(parts, ", "));
        text += StringRef(line).rtrim().str() + "\n";
    }
    return text + "\n";
}

std::string disassemble(mir::Program& program) {

    std::string text;
    for (bool isLibrary : {false, true})
        for (const mir::Function& function : program.functions)
            if (!function.isRemoved() && function.isLibrary == isLibrary)
                text += disassemble(program, function,
                                    emit(program, function, [](const mir::Operand& operand) { return operand.value; }));
    return text;
}

} // namespace jade::bytecode

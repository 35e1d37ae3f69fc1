#include "mir/print.h"

namespace jade::mir {
namespace {

constexpr std::array ComparisonNames{"==", "!=", "<", "<=", ">", ">="};

StringRef intrinsicName(uint32_t wanted) {
    switch (static_cast<Intrinsic>(wanted)) {
#define JADE_RUNTIME(number, name, signature)                                                                          \
    case Intrinsic::name: return #name;
#include "runtime-rt/intrinsics.def"
    default: return "?";
    }
}

/// `%3` is a local, `%3+8:i64` a part of it, and `[%3+8]:i64` memory that it points to.
std::string show(const Program& program, Place place, bool isWhole) {
    std::string text =
        fmt::format("%{}", place.local.index) + (place.offset != 0 ? fmt::format("+{}", place.offset) : "");
    return isWhole ? text
                   : fmt::format("{}:{}", place.isIndirect ? "[" + text + "]" : text, program.types.nameOf(place.type));
}

std::string show(const Program& program, const Function& function, Place place) {
    return show(program, place, place == function.whole(place.local));
}

std::string show(const Program& program, const Function& function, const Operand& operand) {
    const Type& type = program.types[operand.type()];
    switch (operand.kind) {
    case Operand::Bits:
        if (type.kind == TypeKind::F64) return fmt::format("{:#}", std::bit_cast<double>(operand.value));
        return type.isSigned() ? fmt::to_string(llvm::SignExtend64(operand.value, type.bitWidth()))
                               : fmt::to_string(operand.value);
    case Operand::Static: return fmt::format("static{}", operand.value);
    case Operand::Function: return "@" + program.functions[FunctionId(operand.value)].name;
    case Operand::ObjectType: return "#" + program.layouts[ObjectTypeId(operand.value)].name;
    case Operand::Adapter: return "extern " + program.foreignFunctions[operand.value].linkage.symbol.str();
    default:
        return std::array{"&", "", "move ", "copy ", "take "}[operand.kind - Operand::Address] +
               show(program, function, operand.place);
    }
}

} // namespace

std::string print(const Program& program, const Function& function, const Instruction& instruction) {
    Op op = instruction.op;
    std::string text = instruction.result ? show(program, function, instruction.result) + " = " : "";
    text += nameOf(op);
    if (op == Op::Call) text += " @" + program.functions[FunctionId(instruction.index)].name;
    if (op == Op::CallRuntime) text += " " + intrinsicName(instruction.index).str();
    if (op == Op::Allocate) text += " " + program.layouts[ObjectTypeId(instruction.index)].name;
    if (op == Op::Evaluate) text += " " + program.constants[ConstantId(instruction.index)].name;

    bool compares = op == Op::Compare || op == Op::Guard || op == Op::Branch;
    std::string separator =
        compares ? fmt::format(" {} ", ComparisonNames[static_cast<size_t>(instruction.comparison)]) : ", ";
    if (op != Op::Assign && !instruction.operands.empty()) text += " ";
    text += joined(instruction.operands, separator,
                   [&](const Operand& operand) { return show(program, function, operand); });
    if (!instruction.targets.empty())
        text +=
            " -> " + joined(instruction.targets, ", ", [](BlockId block) { return fmt::format("b{}", block.index); });
    if (instruction.failure) text += fmt::format(" else b{}", instruction.failure.index);
    return text;
}

std::string print(const Program& program, const Function& function) {
    auto declare = [&](LocalId id) {
        const Local& local = function.locals[id];
        return fmt::format("%{}: {}{}", id.index,
                           local.isOwned   ? "own "
                           : local.pointee ? "inout "
                                           : "",
                           program.types.nameOf(local.pointee ? local.pointee : local.type));
    };
    std::string text = fmt::format("def {}({}) -> {} {{\n", function.name, joined(function.parameters, ", ", declare),
                                   program.types.nameOf(function.result));
    for (LocalId local : function.usedLocals())
        if (!llvm::is_contained(function.parameters, local) && local != Function::Status.local)
            text += "    " + declare(local) + "\n";
    for (BlockId block : function.blocks.ids()) {
        text += fmt::format("  b{}:\n", block.index);
        for (const Instruction& instruction : function.blocks[block]) {
            std::string line = print(program, function, instruction);
            if (instruction.location == 0) {
                text += fmt::format("    {}\n", line);
                continue;
            }
            SourcePosition position = program.sources.position(instruction.location);
            text += fmt::format("    {:<60} // {}:{}\n", line, position.line, position.column);
        }
    }
    return text + "}\n\n";
}

std::string print(const Program& program) {
    std::string text;
    for (bool isLibrary : {false, true})
        for (const Function& function : program.functions)
            if (!function.isRemoved() && function.isLibrary == isLibrary) text += print(program, function);
    return text;
}

} // namespace jade::mir

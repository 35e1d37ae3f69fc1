#include "mir/verify.h"

#include "mir/print.h"

#include <llvm/ADT/SparseBitVector.h>

namespace jade::mir {
namespace {

class Verifier {
public:
    Verifier(Program& program, const Function& function)
        : program_(program), function_(function), atEntry_(function.blocks.size()) {}

    std::optional<std::string> run() {
        Held held;
        for (LocalId parameter : function_.parameters)
            if (function_.locals[parameter].isOwned) held.set(parameter.index);
        reach(Function::Entry, held);
        while (!pending_.empty()) {
            BlockId id = pending_.pop_back_val();
            const Block& block = function_.blocks[id];
            held = atEntry_[id.index].value_or(Held());
            for (const Instruction& instruction : block) {
                expect(instruction.isTerminator() == (&instruction == &block.back()),
                       "a block must end with its only terminator");
                checkTypes(instruction);
                if (fault_.empty()) checkOwnership(instruction, held);
                if (!fault_.empty())
                    return fmt::format("{}, at `{}` in b{} of\n{}", fault_, print(program_, function_, instruction),
                                       id.index, print(program_, function_));
            }
        }
        return std::nullopt;
    }

private:
    /// The owned locals that hold a value.
    using Held = llvm::SparseBitVector<>;

    void expect(bool condition, StringRef rule) {
        if (!condition && fault_.empty()) fault_ = rule;
    }
    uint32_t sizeOf(TypeId type) { return program_.layouts[type].size; }
    bool isTracked(Place place) const { return place && !place.isIndirect && function_.locals[place.local].isOwned; }

    void checkPlace(Place place) {
        if (!place) return;
        uint32_t available = sizeOf(function_.locals[place.local].type);
        expect(place.isIndirect ? available >= sizeof(uint64_t) : place.offset + sizeOf(place.type) <= available,
               "a place must lie within its local");
    }

    void checkTypes(const Instruction& instruction) {
        ArrayRef<Operand> operands = instruction.operands;
        Op op = instruction.op;
        checkPlace(instruction.result);
        for (const Operand& operand : operands) {
            checkPlace(operand.place);
            expect(operand.kind < Operand::Copy || op == Op::Assign, "only an assignment can copy or take");
            bool isText = operand.kind == Operand::Static && program_.types.isText(operand.type());
            expect(!operand.isConstant() || isText || sizeOf(operand.type()) <= sizeof(uint64_t),
                   "a constant is a string, or at most a word");
        }
        if (op == Op::Assign || op == Op::Replace)
            expect(sizeOf(operands[0].type()) == sizeOf(instruction.result.type), "the sizes must agree");
        if (op >= Op::Add && op <= Op::MultiplyHigh)
            expect(operands[0].type() == instruction.result.type, "the result has the operands' type");
        if ((op >= Op::Add && op <= Op::Compare) || op == Op::Guard || op == Op::Branch)
            expect(operands[0].type() == operands[1].type(), "the operands' types must agree");
        if (op == Op::Return)
            expect(sizeOf(operands[0].type()) == sizeOf(function_.result), "the result's size must be the function's");
        if (op == Op::Guard || op == Op::Trap || op == Op::Reserve || op == Op::CallIndirect)
            expect(bool(instruction.failure), "this needs a failure edge");
        if (op != Op::Call) return;

        const Function& callee = program_.functions[FunctionId(instruction.index)];
        if (callee.isExternal) return expect(instruction.failure || !callee.canFail, "a call must take its failure");
        expect(!callee.isRemoved() && callee.parameters.size() == operands.size(), "a call must fit its callee");
        expect(sizeOf(callee.result) == sizeOf(instruction.result.type) && (instruction.failure || !callee.canFail),
               "a call must take what its callee gives");
        for (auto [parameter, argument] : llvm::zip(callee.parameters, operands)) {
            const Local& local = callee.locals[parameter];
            expect(sizeOf(local.type) == sizeOf(argument.type()), "an argument must fit its parameter");
            expect(argument.isConstant() || local.isOwned == (argument.kind == Operand::Move),
                   "just the owned parameters are moved into");
        }
    }

    void reach(BlockId block, const Held& held) {
        std::optional<Held>& known = atEntry_[block.index];
        if (known)
            return expect(*known == held || function_.blocks[block][0].op == Op::Unreachable,
                          "all ways into a block must hold the same values");
        known = held;
        pending_.push_back(block);
    }

    void checkOwnership(const Instruction& instruction, Held& held) {
        auto expectHeld = [&](Place place) {
            expect(!place || !function_.locals[place.local].isOwned || held.test(place.local.index),
                   "a value is used after its end");
        };
        Place result = instruction.result;
        for (const Operand& operand : instruction.operands) expectHeld(operand.place);
        if (result.isIndirect || instruction.updatesResult()) expectHeld(result);
        for (const Operand& operand : instruction.operands) {
            if (!isTracked(operand.place) || (operand.kind != Operand::Move && instruction.op != Op::Drop)) continue;
            expect(operand.place == function_.whole(operand.place.local) && held.test(operand.place.local.index),
                   "only a whole value ends, and only once");
            held.reset(operand.place.local.index);
        }
        if (instruction.failure) reach(instruction.failure, held);

        if (isTracked(result) && !instruction.updatesResult() && program_.layouts[result.type].isCounted) {
            expect(held.test_and_set(result.local.index), "a value is overwritten without being dropped");
            bool isBorrowed = llvm::any_of(instruction.operands, [&](const Operand& operand) {
                return operand.kind == Operand::Read && program_.layouts[operand.type()].isCounted;
            });
            expect(instruction.op > Op::Build || !isBorrowed, "an owner cannot take what is only borrowed");
        }
        if (instruction.op == Op::Return || instruction.op == Op::Fail)
            expect(held.empty(), "a value is never dropped");
        for (BlockId target : instruction.targets) reach(target, held);
    }

    Program& program_;
    const Function& function_;
    std::vector<std::optional<Held>> atEntry_;
    SmallVector<BlockId> pending_;
    std::string fault_;
};

} // namespace

std::optional<std::string> verify(Program& program) {
    for (const Function& function : program.functions)
        if (auto fault = function.isRemoved() ? std::nullopt : Verifier(program, function).run()) return fault;
    return std::nullopt;
}

} // namespace jade::mir

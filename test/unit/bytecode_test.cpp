#include "codegen/bytecode/constants.h"
#include "codegen/bytecode/machine.h"
#include "test/unit/support.h"

namespace jade::test {
namespace {

using bytecode::Opcode;

TEST(BytecodeVerifier, FindsSlotsAndJumpsOutOfBounds) {
    Lowered lowered("def main() {}");
    auto complaint = [&](bytecode::Instruction instruction) {
        bytecode::Routine routine{.code = {instruction, {Opcode::Fail}}, .frameSize = 32};
        return bytecode::verify(*lowered.program, routine).value_or("");
    };
    EXPECT_EQ(complaint({Opcode::Move8, 0, -32, -24}), "");
    EXPECT_TRUE(complaint({Opcode::Move8, 0, -40, -24}).contains("outside the frame"));
    EXPECT_TRUE(complaint({Opcode::Move8, 0, bytecode::CallerSlot, -24}).contains("outside the frame"));
    EXPECT_TRUE(complaint({Opcode::Jump, 0, 0, 0, 2}).contains("jumps outside"));
    EXPECT_TRUE(complaint({Opcode::Jump, 0, 0, 0, -1}).contains("jumps outside"));
    EXPECT_TRUE(complaint({Opcode::Call, 0, -32, 1'000'000, 32}).contains("calls no function"));
}

std::string outcomeOfFilling(bytecode::Budget budget) {
    Lowered lowered("val Many: [i64] = List.filled(500_000, 1)\ndef main() {}");
    lowered.runPasses();
    return bytecode::computeConstants(lowered.db, *lowered.program, budget)
               ? ""
               : lowered.db.diagnostics.sorted()[0]->message;
}

TEST(Constants, StayWithinTheirBudgets) {
    EXPECT_EQ(outcomeOfFilling({}), "");
    EXPECT_TRUE(outcomeOfFilling({.steps = 1000}).contains("more than 1000 steps"));
    EXPECT_TRUE(outcomeOfFilling({.bytes = 1 << 20}).contains("memory"));
}

} // namespace
} // namespace jade::test

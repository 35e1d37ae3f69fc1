#include "mir/verify.h"
#include "test/unit/support.h"

namespace jade::test {
namespace {

TEST(Layout, ValuesAreCompact) {
    Lowered lowered(R"(
        type Mixed : struct { a: u8, b: str, c: u16 }
        type AsInC : struct { a: u8, b: i64, c: u16 }
        type Tree : enum = | Leaf | Node(Tree, Tree)
        type Link : struct { value: i64, next: Option[Link] }
        type Color : enum = | Red | Green
        type Text = Option[str]
        type Twice = Option[Option[str]]
        type Branch = Option[Tree]
        def main() {}
    )");
    auto sizeOf = [&](StringRef name) { return lowered.program->layouts[lowered.type(name)].size; };
    EXPECT_EQ(sizeOf("Mixed"), 24U);
    EXPECT_EQ(sizeOf("AsInC"), 24U);
    EXPECT_EQ(sizeOf("Tree"), 8U);
    EXPECT_EQ(sizeOf("Link"), 16U);
    EXPECT_EQ(sizeOf("Color"), 1U);
    EXPECT_EQ(sizeOf("Text"), 16U);
    EXPECT_EQ(sizeOf("Twice"), 24U);
    EXPECT_EQ(sizeOf("Branch"), 8U);
}

class MirVerifier : public testing::Test {
protected:
    void SetUp() override {
        mir::simplifyAll(*lowered_.program);
        ASSERT_EQ(mir::verify(*lowered_.program), std::nullopt);
    }
    /// Plants a fault at the first instruction of a kind, and gives the verifier's complaint.
    std::string complaint(mir::Op op, llvm::function_ref<void(mir::Block&, mir::Block::iterator)> plant) {
        for (mir::Block& block : lowered_.function("width").blocks) {
            auto found =
                llvm::find_if(block, [&](const mir::Instruction& instruction) { return instruction.op == op; });
            if (found == block.end()) continue;
            plant(block, found);
            break;
        }
        return mir::verify(*lowered_.program).value_or("");
    }

private:
    Lowered lowered_{"def width(s: str) -> i64 { val t = s + s; t.len() }\ndef main() { print(width(\"a\")) }"};
};

TEST_F(MirVerifier, FindsAMissingDrop) {
    EXPECT_TRUE(
        complaint(mir::Op::Drop, [](mir::Block& block, auto drop) { block.erase(drop); }).contains("def width"));
}

TEST_F(MirVerifier, FindsASecondDrop) {
    EXPECT_TRUE(complaint(mir::Op::Drop, [](mir::Block& block, auto drop) {
                    block.insert(drop, *drop);
                }).contains("after its end"));
}

TEST_F(MirVerifier, FindsAMissingArgument) {
    EXPECT_TRUE(complaint(mir::Op::Call, [](mir::Block& /*block*/, auto call) {
                    call->operands.pop_back();
                }).contains("must fit its callee"));
}

/// Each test takes one of lowering's precautions out of a function that is right.
class BorrowVerifier : public testing::Test {
protected:
    void SetUp() override { ASSERT_EQ(mir::verifyBorrows(*lowered_.program), std::nullopt); }

    void expectComplaint(StringRef function, llvm::function_ref<void(mir::Function&, mir::Instruction&)> plant,
                         StringRef words) {
        mir::Function& planted = lowered_.function(function);
        planted.forEachInstruction([&](mir::Instruction& instruction) { plant(planted, instruction); });
        EXPECT_TRUE(mir::verifyBorrows(*lowered_.program).value_or("").contains(words));
    }

    static void borrowForCopy(mir::Function& function, mir::Instruction& instruction) {
        if (instruction.op != mir::Op::Assign || instruction.operands[0].kind != mir::Operand::Copy) return;
        instruction.operands[0].kind = mir::Operand::Read;
        function.locals[instruction.result.local].isOwned = false;
    }

    /// Puts the function's `Unlock` in place of its call without arguments, so the loan goes on without its lock.
    static void unlockEarly(mir::Function& function, mir::Instruction& call) {
        if (call.op != mir::Op::Call || !call.operands.empty()) return;
        function.forEachInstruction([&](const mir::Instruction& unlock) {
            if (unlock.op == mir::Op::Unlock) call = unlock;
        });
    }

private:
    Lowered lowered_{R"(
        type Node : struct { var name: str, var names: [str], var counts: Map[i64, Option[i64]] } :> Own(Shared)
        def look(text: str) {}
        def pause() {}
        def change(inout text: str) {}
        def lend(node: Node) = look(node.name)
        def walk(node: Node) { for name in node.names { look("") } }
        def lock(node: Node) = change(&node.names[0])
        def eachName(node: Node) { for name in &node.names { pause(); look(""); name = "" } }
        def oneCount(node: Node) { if val Some(count) = &node.counts[1] { pause(); look(""); count = 0 } }
        def main() {
            val node = Node { name: "", names: [], counts: Map.new() }
            lend(node); walk(node); lock(node); eachName(node); oneCount(node)
        }
    )"};
};

TEST_F(BorrowVerifier, FindsABorrowedArgument) { expectComplaint("lend", borrowForCopy, "used after code"); }

TEST_F(BorrowVerifier, FindsABorrowAcrossTheRoundsOfALoop) {
    expectComplaint("walk", borrowForCopy, "used after code");
}

TEST_F(BorrowVerifier, FindsAMissingLock) {
    auto removeLock = [](mir::Function& /*function*/, mir::Instruction& instruction) {
        if (instruction.op == mir::Op::Lock) instruction.op = mir::Op::Unlock;
    };
    expectComplaint("lock", removeLock, "used after code");
}

TEST_F(BorrowVerifier, FindsAnItemThatOutlivesItsLock) { expectComplaint("eachName", unlockEarly, "used after code"); }

TEST_F(BorrowVerifier, FindsAMapValueThatOutlivesItsLock) {
    expectComplaint("oneCount", unlockEarly, "used after code");
}

TEST_F(BorrowVerifier, FindsAMissingCheck) {
    auto removeCheck = [](mir::Function& /*function*/, mir::Instruction& instruction) {
        for (mir::Operand& operand : instruction.operands)
            if (operand.place.access != 0) operand.place.access = mir::Place::Unchecked;
    };
    expectComplaint("lend", removeCheck, "without a check");
}

} // namespace
} // namespace jade::test

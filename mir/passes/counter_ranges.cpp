// Removes the overflow checks of arithmetic on the counters of loops with constant bounds:
//
//     for r in 0..4 { for c in 0..4 { cells[r * 4 + c] } }      neither `*` nor `+` can fail
//
// LLVM finds that out too, but only after it has decided against unrolling such a nest, and so too late to keep a small
// array in registers.

#include "mir/passes/passes.h"

namespace jade::mir {
namespace {

/// The least and the greatest value that an `i64` can have.
struct ValueRange {
    int64_t low = 0;
    int64_t high = 0;
};

/// Absent if the operation may overflow.
std::optional<ValueRange> rangeOfResult(Op op, ValueRange a, ValueRange b) {
    ValueRange result{INT64_MAX, INT64_MIN};
    for (int64_t left : {a.low, a.high}) {
        for (int64_t right : {b.low, b.high}) {
            int64_t corner = 0;
            bool overflows = op == Op::Add   ? __builtin_add_overflow(left, right, &corner)
                             : op == Op::Sub ? __builtin_sub_overflow(left, right, &corner)
                                             : __builtin_mul_overflow(left, right, &corner);
            if (overflows) return std::nullopt;
            result = {std::min(result.low, corner), std::max(result.high, corner)};
        }
    }
    return result;
}

class CounterRanges {
public:
    explicit CounterRanges(Function& function) : function_(function) {}

    /// Whether a check has gone.
    bool run() {
        findCounters();
        if (ends_.empty()) return false;
        countWrites();
        // A block comes after those that every way to it passes, so a local gets its range before it is read.
        function_.forEachInstruction([&](Instruction& step) { visit(step); });
        return hasChanged_;
    }

private:
    bool isWholeInteger(Place place) const {
        return place && place.type == Types::I64 && place == function_.whole(place.local);
    }

    /// `Builder::countUp` ends each round with an Increment and a test of the counter. Once that test has failed, the
    /// counter is set anew before it is incremented again.
    void findCounters() {
        for (const Block& block : function_.blocks) {
            if (block.size() < 2) continue;
            const Instruction& step = block[block.size() - 2];
            const Instruction& test = block.back();
            if (step.op == Op::Increment && isWholeInteger(step.result) && step.operands[0].place == step.result &&
                test.op == Op::Branch && test.comparison == Comparison::Less && test.operands[0].place == step.result &&
                test.operands[1].kind == Operand::Bits)
                ends_[step.result.local] = static_cast<int64_t>(test.operands[1].value);
        }
    }

    void countWrites() {
        constexpr uint32_t Many = 3;
        writes_.resize(function_.locals.size());
        for (LocalId parameter : function_.parameters) writes_[parameter.index] = Many;
        function_.forEachInstruction([&](const Instruction& step) {
            if (step.result) ++writes_[step.result.local.index];
            for (const Operand& operand : step.operands)
                if (operand.kind == Operand::Address || operand.kind == Operand::Take)
                    writes_[operand.place.local.index] += Many;
        });
    }

    std::optional<ValueRange> rangeOf(const Operand& operand) const {
        auto constant = static_cast<int64_t>(operand.value);
        if (operand.kind == Operand::Bits) return ValueRange{constant, constant};
        auto known = isWholeInteger(operand.place) ? ranges_.find(operand.place.local) : ranges_.end();
        return known != ranges_.end() ? std::optional(known->second) : std::nullopt;
    }

    void visit(Instruction& step) {
        bool isArithmetic = step.op == Op::Add || step.op == Op::Sub || step.op == Op::Mul;
        if ((!isArithmetic && step.op != Op::Assign) || !isWholeInteger(step.result)) return;
        std::optional<ValueRange> range = rangeOf(step.operands[0]);
        if (range && isArithmetic) {
            std::optional<ValueRange> right = rangeOf(step.operands[1]);
            range = right ? rangeOfResult(step.op, *range, *right) : std::nullopt;
        }
        if (!range) return;
        if (isArithmetic) hasChanged_ |= bool(std::exchange(step.failure, {}));

        // A counter is written twice: here, and by its Increment.
        LocalId local = step.result.local;
        if (auto end = ends_.find(local); end != ends_.end() && writes_[local.index] == 2 && range->high < end->second)
            ranges_[local] = {range->low, end->second};
        else if (writes_[local.index] == 1)
            ranges_[local] = *range;
    }

    Function& function_;
    bool hasChanged_ = false;
    /// For each counter, the constant that it counts up to.
    DenseMap<LocalId, int64_t> ends_;
    std::vector<uint32_t> writes_;
    DenseMap<LocalId, ValueRange> ranges_;
};

} // namespace

void boundCounters(Program& program) {
    for (Function& function : program.functions)
        if (CounterRanges(function).run()) removeDeadBlocks(program, function);
}

} // namespace jade::mir

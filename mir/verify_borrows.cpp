// The borrow rule: nothing that was read through a shared variable is used after an instruction that can run code of
// the program, unless it was retained or the variable is locked. (A shared variable is a `var` field of a shared
// object, or a captured `var`.) That code could assign the variable, and so free what had been read.
//
//     check_lock [obj+16]            an access begins
//     text = [obj+8]                 `text` borrows from it. `text = copy [obj+8]` would own its value instead
//     call equals(...)               code of the program runs
//     call print(text)               refused
//
// The variables of a pattern on `&place` are such borrowers too: they point into the shared variable, or into an item,
// a payload or a map's value that was found through it. So its lock has to cover every use of them.
//
// From each use, the proof walks back along every path to where the access began.

#include "mir/passes/call_graph.h"
#include "mir/print.h"
#include "mir/verify.h"

#include <set>

namespace jade::mir {
namespace {

using Access = uint16_t;

class BorrowVerifier {
public:
    BorrowVerifier(Program& program, const CallGraph& calls, const Function& function)
        : program_(program), calls_(calls), function_(function) {}

    std::optional<std::string> run() {
        findBorrowers();
        findEdges();
        for (BlockId block : function_.blocks.ids()) {
            for (auto [position, instruction] : llvm::enumerate(function_.blocks[block])) {
                if (StringRef fault = checkUses(instruction, {block, position}); !fault.empty())
                    return fmt::format("{}, at `{}` in b{} of\n{}", fault, print(program_, function_, instruction),
                                       block.index, print(program_, function_));
            }
        }
        return std::nullopt;
    }

private:
    /// The moment just before the instruction at this position.
    struct Point {
        BlockId block;
        size_t position = 0;

        auto operator<=>(const Point&) const = default;
    };
    /// A path that is being walked back.
    struct Trail {
        Point point;
        /// The local that holds what was read, from here to the use. Absent once the trail has got to the variable.
        LocalId borrower;
        /// Code runs between here and the use, and no lock is known to cover it.
        bool runsCode = false;

        auto operator<=>(const Trail&) const = default;
    };

    static bool isLockOp(Op op) { return op >= Op::CheckLock && op <= Op::Unlock; }
    static bool isCall(Op op) { return op == Op::Call || op == Op::CallIndirect || op == Op::Shield; }

    /// Whether an instruction calls a function that gives the address of a part of its `inout` argument, as the
    /// `subscriptPlace` of a map does.
    bool isAccessor(const Instruction& call) {
        if (call.op != Op::Call || call.operands.empty() || call.operands[0].kind != Operand::Address) return false;
        const Layout& layout = program_.layouts[call.result.type];
        return layout.shape == Shape::Scalar && layout.leaves.size() == 1 && layout.leaves[0].type == Types::Address;
    }

    /// The place that an instruction's result points into without owning it, if any.
    Place lenderOf(const Instruction& instruction) {
        Place result = instruction.result;
        if (!result || result.isIndirect || function_.locals[result.local].isOwned) return {};
        if (isAccessor(instruction)) return instruction.operands[0].place;
        bool isPointer = result.type == Types::Address || program_.layouts[result.type].isCounted;
        if (!isPointer || (instruction.op != Op::Assign && !instruction.findsItem())) return {};
        return instruction.operands[0].place;
    }

    /// The accesses that must still be valid when a place is used.
    SmallVector<Access, 2> accessesOf(Place place) const {
        if (!place) return {};
        SmallVector<Access, 2> accesses = borrowed_.lookup(place.local);
        if (place.access != 0) accesses.push_back(place.access);
        return accesses;
    }

    void findBorrowers() {
        for (bool hasChanged = true; std::exchange(hasChanged, false);) {
            function_.forEachInstruction([&](const Instruction& instruction) {
                if (instruction.op == Op::CheckLock) checked_.insert(instruction.operands[0].place.access);
                for (Access access : accessesOf(lenderOf(instruction))) {
                    auto& known = borrowed_[instruction.result.local];
                    if (llvm::is_contained(known, access)) continue;
                    known.push_back(access);
                    hasChanged = true;
                }
            });
        }
    }

    void findEdges() {
        waysInto_.resize(function_.blocks.size());
        for (BlockId block : function_.blocks.ids())
            for (auto [position, instruction] : llvm::enumerate(function_.blocks[block]))
                instruction.forEachEdge([&](BlockId next) { waysInto_[next.index].push_back({block, position + 1}); });
    }

    StringRef checkUses(const Instruction& instruction, Point point) {
        SmallVector<Place> used(llvm::map_range(instruction.operands, [](const Operand& op) { return op.place; }));
        if (instruction.result.isIndirect || instruction.updatesResult()) used.push_back(instruction.result);
        for (Place place : used) {
            if (place.access == Place::Unchecked) return "a shared variable is used without a check of its lock";
            // A lock instruction needs only the object, and not the variable's value.
            if (isLockOp(instruction.op)) place.access = 0;
            for (Access access : accessesOf(place)) {
                // A callee uses its arguments for as long as it runs.
                Trail trail{point, place.access == access ? LocalId() : place.local, isCall(instruction.op)};
                if (!isCovered(access, trail))
                    return "what was read through a shared variable is used after code that could change it";
            }
        }
        return {};
    }

    /// Whether all code on the way from the start of an access to a use runs under the access's lock.
    bool isCovered(Access access, Trail use) {
        std::set<Trail> seen;
        for (SmallVector<Trail> pending{use}; !pending.empty();) {
            Trail trail = pending.pop_back_val();
            Outcome outcome = Outcome::GoOn;
            while (outcome == Outcome::GoOn && trail.point.position > 0)
                outcome = stepBack(function_.blocks[trail.point.block][--trail.point.position], access, trail);
            if (outcome == Outcome::Broken) return false;
            if (outcome == Outcome::Covered) continue;
            for (Point way : waysInto_[trail.point.block.index])
                if (Trail next{way, trail.borrower, trail.runsCode}; seen.insert(next).second) pending.push_back(next);
        }
        return true;
    }

    enum class Outcome : uint8_t { GoOn, Covered, Broken };

    Outcome stepBack(const Instruction& instruction, Access access, Trail& trail) {
        if (isLockOp(instruction.op) && instruction.operands[0].place.access == access) {
            if (instruction.op == Op::Lock) trail.runsCode = false;
            if (trail.runsCode) return Outcome::Broken;
            // The access for an `exit` begins with its lock, since cleanup code cannot fail.
            Op first = checked_.contains(access) ? Op::CheckLock : Op::Lock;
            return instruction.op == first ? Outcome::Covered : Outcome::GoOn;
        }
        if (trail.borrower && instruction.result.local == trail.borrower && !instruction.result.isIndirect &&
            !instruction.updatesResult()) {
            Place lender = lenderOf(instruction);
            if (!llvm::is_contained(accessesOf(lender), access)) return Outcome::Covered;
            trail.borrower = lender.access == access ? LocalId() : lender.local;
        }
        trail.runsCode |= calls_.calleeOf(instruction).has_value();
        return Outcome::GoOn;
    }

    Program& program_;
    const CallGraph& calls_;
    const Function& function_;
    /// For each local that owns nothing: the accesses that it may point into.
    DenseMap<LocalId, SmallVector<Access, 2>> borrowed_;
    /// The accesses that begin with a CheckLock.
    DenseSet<uint32_t> checked_;
    /// By block: the points just after the instructions that lead to it.
    std::vector<SmallVector<Point, 2>> waysInto_;
};

} // namespace

std::optional<std::string> verifyBorrows(Program& program) {
    CallGraph calls(program);
    for (const Function& function : program.functions)
        if (auto fault = BorrowVerifier(program, calls, function).run()) return fault;
    return std::nullopt;
}

} // namespace jade::mir

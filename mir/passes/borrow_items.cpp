// Lends the items of a list to the steps of an inlined chain of iterators.
//
// A `next` gives an item that its caller owns, so each item is counted once more, handed from `Option` to `Option`, and
// dropped. But the list cannot change while a local of this function holds it. So all the locals that the item passes
// through may borrow it, and it is copied only where it leaves them:
//
//     %2 = copy [%element]                %2 = [%element]
//     %3 = build 1, move %2        =>     %3 = build 1, %2
//     call @test %3+8                     call @test %3+8
//     drop %3
//
// Every local that could borrow is first assumed to. Those for which that turns out to be wrong are struck off, until
// the rest agree.

#include "mir/builder.h"
#include "mir/passes/flow.h"
#include "mir/passes/passes.h"

namespace jade::mir {
namespace {

class ItemLender {
public:
    ItemLender(Program& program, FunctionId id)
        : program_(program), function_(program.functions[id]), id_(id), loans_(program, function_),
          facts_(function_.locals.size()) {}

    void run() {
        survey();
        do {
            findLists();
        } while (strikeEndangered());
        if (llvm::any_of(facts_, [](const Facts& local) { return local.borrows && !local.lists.empty(); })) rewrite();
    }

private:
    struct Facts {
        /// The local is owned now, and is still assumed to be able to borrow.
        bool borrows = false;
        /// Its address is kept in another local, so any instruction might change it.
        bool isPointedTo = false;
        /// The instructions that set it, by block and position.
        SmallVector<std::pair<BlockId, size_t>, 1> definitions;
        /// The places of the lists whose items it would borrow.
        SmallVector<Place, 1> lists;
    };

    /// Where a value comes from: a place within an owned local, or an item of the list that is in such a place.
    struct Source {
        Place owner;
        bool isItem = false;
    };

    bool borrows(Place place) const { return place && !place.isIndirect && facts_[place.local.index].borrows; }
    bool isCounted(const Operand& operand) {
        return !operand.isConstant() && program_.layouts[operand.type()].isCounted;
    }

    void survey() {
        for (LocalId local : function_.locals.ids())
            facts_[local.index].borrows = function_.locals[local].isOwned &&
                                          !llvm::is_contained(function_.parameters, local) &&
                                          !program_.layouts.isObservable(function_.locals[local].type);
        for (BlockId block : function_.blocks.ids()) {
            for (auto [position, step] : llvm::enumerate(function_.blocks[block])) {
                if (step.result) {
                    Facts& target = facts_[step.result.local.index];
                    if (!step.result.isIndirect) target.definitions.emplace_back(block, position);
                    target.borrows &= step.result == function_.whole(step.result.local) &&
                                      (step.op == Op::Assign || step.op == Op::Build || step.op == Op::Zero);
                }
                for (const Operand& operand : step.operands) {
                    if (!operand.place) continue;
                    Facts& used = facts_[operand.place.local.index];
                    bool isAddress = operand.kind == Operand::Address;
                    used.isPointedTo |= isAddress && step.op != Op::Call && step.op != Op::CallIndirect;
                    used.borrows &= !isAddress && !(operand.place.isIndirect && changes(step, operand));
                }
            }
        }
    }

    static bool changes(const Instruction& step, const Operand& operand) {
        return step.op == Op::Drop || (operand.kind != Operand::Read && operand.kind != Operand::Copy);
    }

    /// Follows a place back through the locals that only borrow. The owner is absent if the way is lost.
    Source sourceOf(Place place) const {
        for (bool isItem = false;;) {
            const Facts& facts = facts_[place.local.index];
            if (function_.locals[place.local].isOwned)
                return place.isIndirect || facts.isPointedTo ? Source() : Source{place, isItem};
            if (facts.definitions.size() != 1 || facts.isPointedTo ||
                llvm::is_contained(function_.parameters, place.local))
                return {};
            const Instruction& step = function_.blocks[facts.definitions[0].first][facts.definitions[0].second];
            if (step.op != (place.isIndirect ? Op::Element : Op::Assign) || step.operands[0].kind != Operand::Read)
                return {};
            isItem |= place.isIndirect;
            place = step.operands[0].place;
        }
    }

    /// Adds the lists that an operand comes from. False if it is a value that somebody has to own.
    bool addListsOf(const Operand& operand, SmallVector<Place, 1>& lists) const {
        Source source = sourceOf(operand.place);
        bool isLent = borrows(source.owner);
        if (!isLent && !(source.isItem && operand.kind == Operand::Copy)) return false;
        if (operand.kind != Operand::Copy && !borrows(operand.place)) return false;
        for (Place list : isLent ? facts_[source.owner.local.index].lists : SmallVector<Place, 1>{source.owner})
            if (!llvm::is_contained(lists, list)) lists.push_back(list);
        return true;
    }

    /// Also strikes off each local that is given a value of any other origin.
    void findLists() {
        for (bool hasChanged = true; std::exchange(hasChanged, false);) {
            function_.forEachInstruction([&](const Instruction& step) {
                if (!borrows(step.result)) return;
                Facts& target = facts_[step.result.local.index];
                size_t before = target.lists.size();
                for (const Operand& operand : step.operands)
                    if (isCounted(operand) && !addListsOf(operand, target.lists)) target.borrows = false;
                hasChanged |= !target.borrows || target.lists.size() > before;
            });
        }
    }

    bool endangers(const Instruction& step, ArrayRef<Place> lists) const {
        auto reachesList = [&](Place changed) {
            if (!changed || (!changed.isIndirect && !function_.locals[changed.local].isOwned)) return false;
            return llvm::any_of(loans_.lendersOf(changed), [&](Place lender) {
                return llvm::any_of(lists, [&](Place list) { return loans_.overlap(lender, list); });
            });
        };
        return reachesList(step.result) || llvm::any_of(step.operands, [&](const Operand& operand) {
                   return changes(step, operand) && reachesList(operand.place);
               });
    }

    /// Strikes off each local that is still used after one of its lists may have changed. Whether there was one.
    bool strikeEndangered() {
        bool hasStruck = false;
        for (LocalId local : function_.locals.ids()) {
            Facts& facts = facts_[local.index];
            if (!facts.borrows || facts.lists.empty()) continue;
            Place held = function_.whole(local);
            auto visit = [&](const Instruction& step, bool& isEndangered) {
                isEndangered |= endangers(step, facts.lists);
                if (isEndangered && loans_.uses(step, held)) return Step::Abort;
                bool ends = llvm::any_of(step.operands, [&](const Operand& operand) {
                    return operand.place == held && (operand.kind == Operand::Move || step.op == Op::Drop);
                });
                return ends ? Step::EndPath : Step::Continue;
            };
            for (auto [block, position] : facts.definitions)
                facts.borrows = facts.borrows && followPaths(function_, block, position, visit);
            hasStruck |= !facts.borrows;
        }
        return hasStruck;
    }

    void rewrite() {
        for (BlockId block : function_.blocks.ids()) {
            Builder builder(program_, id_, block);
            for (Instruction& step : std::exchange(function_.blocks[block], {})) {
                if (step.op == Op::Drop && borrows(step.operands[0].place)) continue;
                builder.location = step.location;
                for (Operand& operand : step.operands) {
                    if (operand.kind < Operand::Move) continue;
                    if (borrows(step.result))
                        operand.kind = Operand::Read;
                    else if (borrows(operand.place))
                        copyOut(builder, step, operand);
                }
                builder.append(std::move(step));
            }
        }
        for (auto [index, facts] : llvm::enumerate(facts_))
            if (facts.borrows) function_.locals[LocalId(index)].isOwned = false;
        simplify(program_, function_);
    }

    /// For an operand that hands a borrowed value to an owner.
    void copyOut(Builder& builder, const Instruction& step, Operand& operand) {
        if (step.op == Op::Assign) {
            operand.kind = isCounted(operand) ? Operand::Copy : Operand::Read;
            return;
        }
        Place copy = builder.addLocal(operand.type(), true);
        builder.assign(copy, {Operand::Copy, operand.place});
        operand.place = copy;
    }

    Program& program_;
    Function& function_;
    FunctionId id_;
    Loans loans_;
    /// For each local that the function had at first.
    std::vector<Facts> facts_;
};

} // namespace

void borrowItems(Program& program) {
    for (FunctionId id : program.functions.ids())
        if (program.functions[id].hasChains && !program.functions[id].isRemoved()) ItemLender(program, id).run();
}

} // namespace jade::mir

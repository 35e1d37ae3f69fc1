// Puts quick tests before the two calls of the cycle collector, so that most changes call nothing:
//
//     %due = note_change %node            %due = 0
//     replace [%node+8], move %next       unless %node is a candidate, or the change cannot close a cycle:
//     collect_cycles %due                     %due = note_change %node
//                                         replace [%node+8], move %next
//                                         if %due: collect_cycles
//
// It runs after the passes that turn owners into borrows, since one of the tests relies on a local being an owner.

#include "mir/builder.h"
#include "mir/passes/passes.h"

namespace jade::mir {
namespace {

/// A stored object with more links than this is not looked into.
constexpr size_t MostTestedLinks = 4;

/// The links of each shared struct that has some.
using LinksByType = DenseMap<TypeId, ArrayRef<rt::Link>>;

class Guards {
public:
    Guards(Program& program, FunctionId function, BlockId block, const LinksByType& links)
        : builder_(program, function, block), links_(links) {}

    void rewrite(Block instructions) {
        for (auto [position, instruction] : llvm::enumerate(instructions)) {
            builder_.location = instruction.location;
            if (instruction.op == Op::NoteChange)
                guardNote(instruction, ArrayRef(instructions).drop_front(position + 1));
            else if (instruction.op == Op::CollectCycles)
                guardCollection(instruction);
            else
                builder_.append(std::move(instruction));
        }
    }

private:
    /// The type of the object that a value points to, if the value is nothing but that pointer, as `Option[Node]` is.
    TypeId pointerIn(TypeId type) {
        Layouts& layouts = builder_.layouts;
        if (layouts[type].shape == Shape::Boxed) return type;
        if (layouts[type].size != sizeof(uint64_t) || layouts[type].shape == Shape::Tagged) return {};
        for (unsigned variant = 0; variant < layouts.variantCount(type); ++variant)
            for (TypeId field : layouts.partsOf(type, variant))
                if (layouts[field].isCounted) return pointerIn(field);
        return {};
    }

    void leaveIf(Comparison comparison, const Operand& a, const Operand& b, bool isLikely = false) {
        BlockId next = builder_.addBlock();
        builder_.append({.op = Op::Branch,
                         .operands = {a, b},
                         .comparison = comparison,
                         .isLikely = isLikely,
                         .targets = {done_, next}});
        builder_.moveTo(next);
    }

    void leaveIfCandidate(const Operand& object) {
        Place info = builder_.pointee(object, Types::U32, offsetof(rt::Object, info), Region::Count);
        Operand flag = builder_.compute(Op::And, Types::U32,
                                        {Operand::read(info), builder_.integer(Types::U32, rt::Object::IsCandidate)});
        leaveIf(Comparison::NotEqual, flag, builder_.integer(Types::U32, 0), true);
    }

    /// A cycle that the store closes would pass through the stored object, so that must have a link of its own. And if
    /// the stored object is a candidate, the cycle needs no other.
    void leaveIfDeadEnd(const Operand& object, Place stored) {
        TypeId type = pointerIn(stored.type);
        if (!type) return;
        Operand null = builder_.integer(Types::Address, 0);
        Operand target = builder_.compute(Op::Assign, Types::Address, Operand::read(stored.part(Types::Address)));
        leaveIf(Comparison::Equal, target, null);

        ArrayRef<rt::Link> links = links_.lookup(type);
        if (links.empty()) return;
        leaveIfCandidate(target);
        auto isPointer = [](const rt::Link& link) { return link.kind == rt::Link::Pointer; };
        if (links.size() > MostTestedLinks + 1 || !llvm::all_of(links.drop_back(), isPointer)) return;
        BlockId mayClose = builder_.addBlock();
        builder_.require(Comparison::NotEqual, target, object, mayClose);
        for (const rt::Link& link : links.drop_back())
            builder_.require(Comparison::Equal, Operand::read(builder_.pointee(target, Types::Address, link.offset)),
                             null, mayClose);
        builder_.jump(done_);
        builder_.moveTo(mayClose);
    }

    void guardNote(const Instruction& note, ArrayRef<Instruction> rest) {
        const Operand& object = note.operands[0];
        bool isInLocal = object.place && !object.place.isIndirect && object.place.offset == 0;
        const Instruction& next = *llvm::find_if(rest, [](const Instruction& step) { return step.op != Op::Guard; });
        bool isStore = next.op == Op::Replace && next.result.isIndirect && next.result.local == object.place.local;
        const Instruction* store = isStore && isInLocal ? &next : nullptr;

        builder_.assign(note.result, builder_.integer(Types::Bool, 0));
        // A constant holds no shared object and no cell.
        if (store && store->operands[0].isConstant()) return;
        done_ = builder_.addBlock();
        leaveIfCandidate(object);
        // No other object points to one that only a local holds, so it is in no cycle. An assignment cannot
        // change that, since its value is computed, and so counted, before the note.
        if (isInLocal && builder_.function.locals[object.place.local].isOwned)
            leaveIf(Comparison::Equal, Operand::read(builder_.countOf(object)), builder_.integer(Types::I32, 1));
        if (store) leaveIfDeadEnd(object, store->operands[0].place);
        builder_.append({Op::NoteChange, note.result, note.operands});
        builder_.jump(done_);
        builder_.moveTo(done_);
    }

    void guardCollection(const Instruction& collection) {
        done_ = builder_.addBlock();
        leaveIf(Comparison::Equal, collection.operands[0], builder_.integer(Types::Bool, 0), true);
        builder_.append({Op::CollectCycles});
        builder_.jump(done_);
        builder_.moveTo(done_);
    }

    Builder builder_;
    const LinksByType& links_;
    /// Where the code goes on when the call is not needed.
    BlockId done_;
};

void guardCallsIn(Program& program, FunctionId id, const LinksByType& links) {
    auto isCall = [](const Instruction& step) { return step.op == Op::NoteChange || step.op == Op::CollectCycles; };
    Function& function = program.functions[id];
    bool hasChanged = false;
    for (size_t count = function.blocks.size(), index = 0; index < count; ++index) {
        BlockId block(index);
        if (llvm::none_of(function.blocks[block], isCall)) continue;
        Guards(program, id, block, links).rewrite(std::exchange(function.blocks[block], {}));
        hasChanged = true;
    }
    if (hasChanged) simplify(program, function);
}

} // namespace

void guardCycleCalls(Program& program) {
    if (!program.hasCycles) return;
    LinksByType links;
    // A debug build may not have the links of the library's types at hand, so it does without the tests that need them.
    for (auto [object, code] : llvm::zip(program.layouts.objects(), program.objectCode))
        if (program.isRelease && program.types.isStruct(object.type) && program.types.policiesOf(object.type).isShared)
            links[object.type] = code.links;
    for (FunctionId id : program.functions.ids()) guardCallsIn(program, id, links);
}

} // namespace jade::mir

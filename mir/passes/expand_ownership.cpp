#include "mir/builder.h"
#include "mir/passes/passes.h"

namespace jade::mir {
namespace {

/// Each instruction looks through them, and a block can be as long as its function.
constexpr size_t MostEmptied = 32;

class Expander {
public:
    explicit Expander(Program& program) : program_(program) {}

    void expand(Function& function) {
        function_ = &function;
        for (Block& block : function.blocks) {
            emptied_.clear();
            Block original = std::exchange(block, {});
            block.reserve(original.size() + original.size() / 2);
            for (Instruction& instruction : original) {
                location_ = instruction.location;
                expand(std::move(instruction), block);
            }
        }
        for (Local& local : function.locals) local.isOwned = false;
    }

private:
    void append(Block& block, Instruction instruction) const {
        instruction.location = location_;
        block.push_back(std::move(instruction));
    }

    void expand(Instruction instruction, Block& block) {
        Operand::Kind source = instruction.op == Op::Assign ? instruction.operands[0].kind : Operand::Read;
        Place dropped = instruction.op == Op::Drop ? instruction.operands[0].place : instruction.result;
        // What has just been taken holds zeros, so there is nothing to drop.
        bool isEmpty = llvm::is_contained(emptied_, dropped);
        llvm::erase_if(emptied_, [&](Place place) {
            auto isLent = [&](const Operand& operand) {
                return operand.kind == Operand::Address && operand.place.local == place.local;
            };
            return place.local == instruction.result.local || llvm::any_of(instruction.operands, isLent);
        });
        for (Operand& operand : instruction.operands) {
            operand.kind = std::min(operand.kind, Operand::Read);
            if (operand.kind == Operand::Static && program_.types.isText(operand.type())) spellOutText(operand, block);
        }
        if (instruction.trap == rt::Trap::Message) {
            Place message = function_->whole(function_->locals.add({instruction.operands[0].type()}));
            append(block, {Op::Assign, message, {instruction.operands[0]}});
            instruction.operands[0] = Operand::address(message);
        }

        switch (instruction.op) {
        case Op::Build:
            for (const Operand& part : instruction.operands)
                append(block, {Op::Assign, instruction.result.part(part.type(), part.offset), {part}});
            return;
        case Op::Relocate:
        case Op::Share:
        case Op::Retain:
        case Op::Drop:
            if (!isEmpty) count(instruction.op, instruction.operands[0].place, block);
            return;
        case Op::Replace: {
            Place old = function_->whole(function_->locals.add({dropped.type}));
            if (!isEmpty) append(block, {Op::Assign, old, {Operand::read(dropped)}});
            append(block, {Op::Assign, dropped, instruction.operands});
            if (!isEmpty) count(Op::Drop, old, block);
            return;
        }
        default: append(block, std::move(instruction));
        }
        if (source == Operand::Copy) count(Op::Retain, block.back().result, block);
        if (source != Operand::Take) return;
        Place taken = block.back().operands[0].place;
        append(block, {Op::Zero, taken});
        if (!taken.isIndirect) emptied_.push_back(taken);
        if (emptied_.size() > MostEmptied) emptied_.erase(emptied_.begin());
    }

    /// The back ends know only constants of one word, so a constant string becomes a local with two of those.
    void spellOutText(Operand& text, Block& block) {
        Place held = function_->whole(function_->locals.add({text.type()}));
        for (auto [position, word] : llvm::enumerate(program_.wordsOfText(text)))
            append(block, {Op::Assign, held.part(word.type(), position * sizeof(uint64_t)), {word}});
        text = {Operand::Read, held, 0, text.offset};
    }

    /// Retains or drops each object in a place.
    void count(Op op, Place place, Block& block) {
        const Layout& layout = program_.layouts[place.type];
        if (!layout.isCounted) return;
        if (!layout.hasLeaves || layout.isCountedByTag) {
            Place nothing = function_->whole(function_->locals.add({Types::Unit}));
            return append(block, {Op::Call, nothing, {Operand::address(place)}, glueFor(op, place.type).index});
        }
        for (const Leaf& leaf : layout.leaves) {
            if (leaf.type != Types::Box) continue;
            Place pointer = place.part(Types::Box, leaf.offset);
            if (op != Op::Relocate) {
                append(block, {op, {}, {Operand::read(pointer)}, leaf.mayBeImmediate ? 1U : 0U});
                continue;
            }
            Place moved = leaf.isOfText ? place.part(Types::U64, leaf.offset - offsetof(rt::Text, storage)) : pointer;
            Intrinsic relocate = leaf.isOfText ? Intrinsic::relocateText : Intrinsic::relocatePointer;
            append(block, {Op::CallRuntime, {}, {Operand::address(moved)}, uint32_t(relocate)});
        }
    }

    FunctionId glueFor(Op op, TypeId type) {
        std::pair key(static_cast<int>(op), type);
        if (FunctionId known = program_.valueGlue.lookup(key)) return known;
        FunctionId glue = program_.valueGlue[key] =
            program_.functions.add({.name = fmt::format("{}.{}", program_.types.nameOf(type), nameOf(op)),
                                    .purpose = std::string(nameOf(op)),
                                    .canFail = false});
        Builder builder(program_, glue);
        const Layout& layout = program_.layouts[type];
        Place value = builder.pointee(Operand::read(builder.addParameter(Types::Address)), type);
        if (program_.types.isArray(type)) {
            Operand array = Operand::read(value);
            builder.countUp(builder.integer(Types::I64, 0), builder.itemCount(array), [&](const Operand& index) {
                builder.act(op, builder.itemOf(array, index, program_.types[type].args[0]));
            });
            builder.returnUnit();
            return glue;
        }
        BlockId done = builder.addBlock();
        Instruction choice{Op::Switch};
        for (unsigned variant = 0; variant < program_.layouts.variantCount(type); ++variant) {
            const Fields& fields = program_.layouts.fieldsOf(type, variant);
            bool isCounted =
                llvm::any_of(fields.types, [&](TypeId field) { return program_.layouts[field].isCounted; });
            if (layout.shape == Shape::Tagged)
                builder.moveTo(choice.targets.emplace_back(isCounted ? builder.addBlock() : done));
            if (!isCounted) continue;
            for (size_t field = 0; field < fields.types.size(); ++field)
                builder.act(op, builder.fieldOf(value, field, variant));
            builder.jump(done);
        }
        builder.moveTo(done);
        builder.returnUnit();
        if (layout.shape == Shape::Tagged) {
            choice.operands = {Operand::read(value.part(layout.tagType))};
            builder.moveTo(Function::Entry);
            builder.append(std::move(choice));
        }
        return glue;
    }

    Program& program_;
    Function* function_ = nullptr;
    uint32_t location_ = 0;
    SmallVector<Place> emptied_;
};

} // namespace

void expandOwnershipIn(Program& program, Function& function) {
    if (function.isRemoved()) return;
    Expander(program).expand(function);
    forwardCopies(function);
    simplify(program, function);
}

void expandOwnership(Program& program) {
    // The glue that this adds is expanded in its turn.
    for (size_t index = 0; index < program.functions.size(); ++index)
        expandOwnershipIn(program, program.functions[FunctionId(index)]);
}

} // namespace jade::mir

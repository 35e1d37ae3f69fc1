#pragma once

#include "mir/mir.h"

namespace jade::mir {

/// Appends to a function, and knows how to reach into a value of each shape.
class Builder {
public:
    /// Begins the function's first block.
    Builder(Program& program, FunctionId function);
    /// Goes on in a function that has its code.
    Builder(Program& program, FunctionId function, BlockId block);

    Program& program;
    Layouts& layouts;
    Function& function;
    uint32_t location;

    Place addLocal(TypeId type, bool isOwned = false);
    Place addParameter(TypeId type, bool isOwned = false);
    BlockId addBlock() { return function.blocks.add({}); }
    BlockId currentBlock() const { return block_; }
    void moveTo(BlockId block) { block_ = block; }

    /// After a terminator, what follows goes into a block that nothing reaches.
    void append(Instruction instruction);
    void assign(Place to, const Operand& from) { append({Op::Assign, to, {from}}); }
    void act(Op op, Place place) { append({op, {}, {Operand::read(place)}}); }
    /// An instruction that cannot fail and gives a scalar.
    Operand compute(Op op, TypeId type, ArrayRef<Operand> operands, uint32_t index = 0);
    Operand convert(const Operand& value, TypeId type);
    Operand integer(TypeId type, uint64_t value) {
        return Operand::bits(type, value & llvm::maxUIntN(program.types[type].bitWidth()));
    }
    Operand real(TypeId type, double value);

    void jump(BlockId target) { append({.op = Op::Jump, .targets = {target}}); }
    void branch(Comparison comparison, const Operand& a, const Operand& b, BlockId yes, BlockId no);
    /// Goes on in a new block if the comparison holds.
    void require(Comparison comparison, const Operand& a, const Operand& b, BlockId otherwise);
    void returnValue(const Operand& value) { append({Op::Return, {}, {value}}); }
    void returnUnit() { returnValue(Operand::bits(Types::Unit, 0)); }

    /// A place that holds the operand's bits.
    Place placeOf(const Operand& value);
    /// Memory at an offset from the address that the operand holds.
    Place pointee(const Operand& pointer, TypeId type, uint32_t offset = 0, Region region = Region::Data);
    Place lengthOf(const Operand& list) {
        return pointee(list, Types::I64, offsetof(rt::List, length), Region::Length);
    }
    Place countOf(const Operand& object) {
        return pointee(object, Types::I32, offsetof(rt::Object, count), Region::Count);
    }
    Place fieldOf(Place value, unsigned field, unsigned variant = 0);
    Place fieldOfObject(const Operand& object, const Fields& fields, unsigned field);
    /// The length of a list or an array.
    Operand itemCount(const Operand& list);
    /// An item of a list or an array that is known to exist. With `onlyReads`, the caller does not change it.
    Place itemOf(const Operand& list, const Operand& index, TypeId item, bool onlyReads = false);
    /// The address that lies so many items of `size` bytes after another.
    Operand advance(const Operand& address, const Operand& count, uint32_t size, TypeId type = Types::Address) {
        return compute(Op::Advance, type, {address, count}, size);
    }
    void requireVariant(Place value, unsigned variant, BlockId otherwise);
    /// The index of a value's variant, as an i64.
    Operand variantOf(Place value);
    /// Emits a loop over `from <= index < to`.
    void countUp(const Operand& from, const Operand& to, llvm::function_ref<void(Operand)> round);

private:
    BlockId block_;
};

} // namespace jade::mir

#include "mir/builder.h"

namespace jade::mir {

Builder::Builder(Program& program, FunctionId function, BlockId block)
    : program(program), layouts(program.layouts), function(program.functions[function]),
      location(this->function.location), block_(block) {}

Builder::Builder(Program& program, FunctionId function) : Builder(program, function, Function::Entry) {
    addBlock();
    addLocal(Function::Status.type);
}

Place Builder::addLocal(TypeId type, bool isOwned) {
    return function.whole(function.locals.add({type, isOwned && layouts[type].isCounted}));
}

Place Builder::addParameter(TypeId type, bool isOwned) {
    Place parameter = addLocal(type, isOwned);
    function.parameters.push_back(parameter.local);
    return parameter;
}

void Builder::append(Instruction instruction) {
    if (!function.blocks[block_].empty() && function.blocks[block_].back().isTerminator()) block_ = addBlock();
    instruction.location = location;
    function.blocks[block_].push_back(std::move(instruction));
}

Operand Builder::compute(Op op, TypeId type, ArrayRef<Operand> operands, uint32_t index) {
    Place result = addLocal(type);
    append({op, result, llvm::to_vector<2>(operands), index});
    return Operand::read(result);
}

Operand Builder::convert(const Operand& value, TypeId type) {
    const Type& from = program.types[value.type()];
    if (value.type() == type) return value;
    if (value.kind != Operand::Bits || from.isFloat() || program.types[type].isFloat())
        return compute(Op::Convert, type, value);
    return integer(type, from.isSigned() ? llvm::SignExtend64(value.value, from.bitWidth()) : value.value);
}

Operand Builder::real(TypeId type, double value) {
    return Operand::bits(type, type == Types::F32 ? std::bit_cast<uint32_t>(static_cast<float>(value))
                                                  : std::bit_cast<uint64_t>(value));
}

void Builder::branch(Comparison comparison, const Operand& a, const Operand& b, BlockId yes, BlockId no) {
    append({.op = Op::Branch, .operands = {a, b}, .comparison = comparison, .targets = {yes, no}});
}

void Builder::require(Comparison comparison, const Operand& a, const Operand& b, BlockId otherwise) {
    BlockId next = addBlock();
    branch(comparison, a, b, next, otherwise);
    moveTo(next);
}

Place Builder::placeOf(const Operand& value) {
    if (value.kind >= Operand::Read) return value.place;
    Place place = addLocal(value.type());
    assign(place, value);
    return place;
}

Place Builder::pointee(const Operand& pointer, TypeId type, uint32_t offset, Region region) {
    Place holder = placeOf(pointer);
    if (holder.isIndirect || holder.offset != 0) {
        Place loaded = addLocal(holder.type);
        assign(loaded, Operand::read(holder));
        holder = loaded;
    }
    return {holder.local, type, offset, true, region};
}

Place Builder::fieldOf(Place value, unsigned field, unsigned variant) {
    const Fields& fields = layouts.fieldsOf(value.type, variant);
    JADE_CHECK(field < fields.types.size(), "a field is one of its type's");
    if (layouts[value.type].shape == Shape::Boxed) return fieldOfObject(Operand::read(value), fields, field);
    return value.part(fields.types[field], fields.offsets[field]);
}

Place Builder::fieldOfObject(const Operand& object, const Fields& fields, unsigned field) {
    Place place = pointee(object, fields.types[field], fields.offsets[field]);
    if (fields.locks[field] != 0) place.access = Place::Unchecked;
    return place;
}

Operand Builder::itemCount(const Operand& list) {
    if (program.types.isArray(list.type())) return integer(Types::I64, program.types.lengthOf(list.type()));
    return Operand::read(lengthOf(list));
}

Place Builder::itemOf(const Operand& list, const Operand& index, TypeId item, bool onlyReads) {
    if (program.types.isArray(list.type())) {
        Place address = addLocal(Types::Address);
        append({.op = Op::Advance,
                .result = address,
                .operands = {Operand::address(placeOf(list)), index},
                .index = layouts[item].size,
                .onlyReads = onlyReads});
        return pointee(Operand::read(address), item);
    }
    return pointee(compute(Op::Element, Types::Address, {list, index}, layouts[item].size), item);
}

void Builder::requireVariant(Place value, unsigned variant, BlockId otherwise) {
    const Layout& layout = layouts[value.type];
    size_t count = layouts.variantCount(value.type);
    if (count == 1) return;
    const Fields& fields = layouts.fieldsOf(value.type, variant);
    if (layout.shape == Shape::Tagged)
        return require(Comparison::Equal, Operand::read(value.part(layout.tagType)), integer(layout.tagType, variant),
                       otherwise);

    Operand word = Operand::read(value.part(Types::Address, layout.niche.value_or(0)));
    if (layout.shape == Shape::Nullable)
        return require(fields.types.empty() ? Comparison::Equal : Comparison::NotEqual, word,
                       integer(Types::Address, 0), otherwise);
    if (!fields.object) return require(Comparison::Equal, word, integer(Types::Address, variant + 1), otherwise);

    auto objects = llvm::count_if(llvm::seq(count),
                                  [&](size_t other) { return bool(layouts.fieldsOf(value.type, other).object); });
    if (std::cmp_less(objects, count))
        require(Comparison::Greater, word, integer(Types::Address, rt::LargestImmediate), otherwise);
    if (objects == 1) return;
    Place info = pointee(Operand::read(value), Types::U32, offsetof(rt::Object, info), Region::Header);
    Operand type =
        compute(Op::ShiftRight, Types::U32, {Operand::read(info), integer(Types::U32, rt::Object::TypeShift)});
    require(Comparison::Equal, type, Operand::of(fields.object), otherwise);
}

Operand Builder::variantOf(Place value) {
    const Layout& layout = layouts[value.type];
    if (layout.shape == Shape::Tagged) return convert(Operand::read(value.part(layout.tagType)), Types::I64);
    Place index = addLocal(Types::I64);
    BlockId done = addBlock();
    for (unsigned variant = 0; variant < layouts.variantCount(value.type); ++variant) {
        BlockId next = addBlock();
        requireVariant(value, variant, next);
        assign(index, integer(Types::I64, variant));
        jump(done);
        moveTo(next);
    }
    append({Op::Unreachable});
    moveTo(done);
    return Operand::read(index);
}

void Builder::countUp(const Operand& from, const Operand& to, llvm::function_ref<void(Operand)> round) {
    Place counter = addLocal(from.type());
    Operand index = Operand::read(counter);
    BlockId body = addBlock();
    BlockId done = addBlock();
    assign(counter, from);
    branch(Comparison::Less, index, to, body, done);
    moveTo(body);
    round(index);
    append({Op::Increment, counter, {index}});
    branch(Comparison::Less, index, to, body, done);
    moveTo(done);
}

} // namespace jade::mir

#include "mir/lower/storage_intrinsics.h"

#include "mir/watched_values.h"

namespace jade::mir {
namespace {

/// The second word of a string, as a number. It is loaded as the pointer that it was stored as, since the optimiser
/// takes it that numbers and pointers in memory never overlap.
Operand tailOf(ScopedBuilder& builder, Place text, TypeId type) {
    Place word = builder.addLocal(Types::Address);
    builder.assign(word, Operand::read(text.part(Types::Address, offsetof(rt::Text, storage))));
    return builder.copy(word.part(type));
}

Operand shortTextOf(ScopedBuilder& builder, Operand head, const Operand& tail, TypeId type) {
    Place word = builder.addLocal(Types::U64);
    builder.assign(word, tail);
    Operand storage = builder.copy(word.part(Types::Address));
    head.offset = offsetof(rt::Text, head);
    storage.offset = offsetof(rt::Text, storage);
    Place text = builder.addLocal(type, true);
    builder.emit({Op::Build, text, {head, storage}});
    return builder.temporary(text);
}

Operand slotInStorage(ScopedBuilder& builder, const Operand& storage, const Operand& index, TypeId type) {
    Operand items = builder.advance(storage, builder.integer(Types::I64, sizeof(rt::List)), 1);
    return builder.advance(items, index, 1, type);
}

Operand addressOfText(ScopedBuilder& builder, Place text, TypeId type) {
    Place address = builder.addLocal(type);
    BlockId isStored = builder.addBlock();
    BlockId done = builder.addBlock();
    builder.require(Comparison::Less, tailOf(builder, text, Types::I64), builder.integer(Types::I64, 0), isStored);
    // The address of a copy is taken, so that the string itself can stay in registers.
    Place copy = builder.addLocal(text.type);
    builder.assign(copy, Operand::read(text));
    builder.assign(address, Operand::address(copy));
    builder.jump(done);

    builder.moveTo(isStored);
    Operand start = builder.compute(Op::And, Types::U64,
                                    {Operand::read(text.part(Types::U64, offsetof(rt::Text, head))),
                                     builder.integer(Types::U64, llvm::maxUIntN(rt::Text::StartBits))});
    Operand storage = Operand::read(text.part(Types::Address, offsetof(rt::Text, storage)));
    builder.assign(address, slotInStorage(builder, storage, start, type));
    builder.jump(done);
    builder.moveTo(done);
    return Operand::read(address);
}

Operand askWhetherWatched(ScopedBuilder& builder, TypeId list) {
    Program& program = builder.program;
    if (program.isRelease || !movesByFlag(program, list))
        return builder.integer(Types::Bool, program.layouts.isObservable(list) ? 1 : 0);
    // The flag stays set unless a pass, or the joining of fragments, sees the whole program.
    StaticId flags = program.statics.add({.bytes = std::string(FlagByteCount, '\0'), .flagFor = list});
    program.statics[flags].bytes[SeenDying] = 1;
    return builder.copy(builder.pointee(Operand::of(flags, Types::Address), Types::Bool, SeenDying));
}

} // namespace

std::optional<Operand> lowerStorageIntrinsic(ScopedBuilder& builder, Intrinsic intrinsic, TypeId subject,
                                             ArrayRef<Operand> arguments, TypeId type) {
    Operand unit = Operand::bits(Types::Unit, 0);
    Operand wordSize = builder.integer(Types::I64, sizeof(uint64_t));
    auto headerField = [&](size_t offset, Region region) {
        return builder.pointee(arguments[0], Types::I64, offset, region);
    };
    switch (intrinsic) {
    case Intrinsic::isWatched: return askWhetherWatched(builder, subject);
    case Intrinsic::checkIndex:
        builder.guard(Comparison::Less, builder.convert(arguments[0], Types::U64),
                      builder.convert(arguments[1], Types::U64), rt::Trap::Index);
        return unit;
    case Intrinsic::loadWord: {
        Place word = builder.addLocal(Types::U64);
        builder.append({Op::MoveBytes, {}, {Operand::address(word), arguments[0], wordSize}});
        return builder.copy(word);
    }
    case Intrinsic::storeWord:
        builder.append({Op::MoveBytes,
                        {},
                        {arguments[0], Operand::address(builder.copy(builder.placeOf(arguments[1])).place), wordSize}});
        return unit;
    case Intrinsic::advance: return builder.advance(arguments[0], arguments[1], builder.layouts[subject].size, type);

    case Intrinsic::textTail: return tailOf(builder, builder.placeOf(arguments[0]), type);
    case Intrinsic::shortText: return shortTextOf(builder, arguments[0], arguments[1], type);
    case Intrinsic::textAddress: return addressOfText(builder, builder.placeOf(arguments[0]), type);
    case Intrinsic::scratchBytes: {
        constexpr size_t Words = 7;
        Place room = builder.addLocal(builder.program.types.tupleOf(TypeList(Words, Types::U64)));
        return builder.advance(Operand::address(room), wordSize, 1, type);
    }
    case Intrinsic::canBeStorage:
        return builder.compute(Op::Compare, type,
                               {Operand::read(headerField(offsetof(rt::List, itemsOffset), Region::Header)),
                                builder.integer(Types::I64, sizeof(rt::List))});
    case Intrinsic::storageSlot: return slotInStorage(builder, arguments[0], arguments[1], type);
    case Intrinsic::storageCapacity: return builder.copy(headerField(offsetof(rt::List, capacity), Region::Header));
    case Intrinsic::storageHolders: return builder.copy(builder.countOf(arguments[0]));
    default: return std::nullopt;
    }
}

} // namespace jade::mir

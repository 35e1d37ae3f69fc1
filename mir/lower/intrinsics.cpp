// The intrinsics: the JADE_INLINE rows as instructions, the others as calls into the runtime.
// The features that an intrinsic gives a program are listed in `targets.cpp`.

#include "mir/lower/body_lowering.h"
#include "mir/lower/crossing.h"
#include "mir/lower/storage_intrinsics.h"

namespace jade::mir {

Operand BodyLowering::lowerIntrinsic(Intrinsic intrinsic, const Instance& instance, ArrayRef<Operand> arguments,
                                     ArrayRef<Evidence> evidence, TypeId type) {
    TypeId subject = instance.args.empty() ? TypeId() : instance.args[0];
    Operand unit = Operand::bits(Types::Unit, 0);
    auto slot = [&] { return pointee(arguments[0], subject); };
    auto retyped = [&](const Operand& value, TypeId other) { return Operand::read(placeOf(value).part(other)); };
    if (auto lowered = lowerStorageIntrinsic(*this, intrinsic, subject, arguments, type)) return *lowered;
    switch (intrinsic) {
    case Intrinsic::trap:
        emitFallible({.op = Op::Trap, .operands = {arguments[0]}, .trap = rt::Trap::Message});
        return Operand::bits(type, 0);
    case Intrinsic::unwind:
        emitFallible({.op = Op::Trap, .operands = {integer(Types::U64, 0)}, .trap = rt::Trap::Interrupted});
        return Operand::bits(type, 0);
    case Intrinsic::share: share(arguments[0]); return unit;
    case Intrinsic::spawn: return lowerSpawn(arguments, evidence);
    case Intrinsic::callLocked: return lowerLockedCall(arguments, subject, evidence);
    case Intrinsic::callCatching:
    case Intrinsic::callWithin: return lowerInterceptedCall(intrinsic, arguments, evidence, type);
    case Intrinsic::handlerIdentities: {
        Operand count = integer(Types::I64, 0);
        for (const Evidence& given : evidence)
            if (db_.is(given.entry, DeclKind::Service))
                count =
                    callRuntime(Intrinsic::addIdentities, {given.value, arguments[0], arguments[1], count}, Types::I64);
        return count;
    }
    case Intrinsic::relocate:
        return Crossing(specializer_, *this, {}, {}).copyInto(arguments[1], placeOf(arguments[0]), arguments[2].place);
    case Intrinsic::forEachHandler:
    case Intrinsic::callWithHandlers:
    case Intrinsic::newHandler:
    case Intrinsic::visitingHandler: return lowerTableIntrinsic(intrinsic, instance, arguments, evidence, type);
    case Intrinsic::expectIsolation: return unit;
    case Intrinsic::typeId: return integer(type, db_.meta.numbering.of(subject));
    case Intrinsic::isPlain: return integer(type, db_.markers.obstacleToPlain(subject, false) ? 0 : 1);
    case Intrinsic::pointerAt:
    case Intrinsic::addressOf: return compute(Op::Assign, type, retyped(arguments[0], type));
    case Intrinsic::zeroed: {
        Place empty = addLocal(type, true);
        append({Op::Zero, empty});
        return temporary(empty);
    }

    case Intrinsic::asSameType:
        if (subject == type) return arguments[0];
        trapWith("the result of this operator has another type than its left side, and cannot be assigned to that");
        return temporary(addLocal(type, true));

    case Intrinsic::arrayLength: return integer(type, db_.library.countOf(subject).value_or(0));
    case Intrinsic::listLength: return copy(lengthOf(arguments[0]));
    case Intrinsic::listReserve:
        emitFallible(
            {Op::Reserve, arguments[0].place, {arguments[1]}, layouts.listObject(arguments[0].place.type).index});
        return unit;
    case Intrinsic::listSetLength: assign(lengthOf(arguments[0]), arguments[1]); return unit;
    case Intrinsic::listSlot: return compute(Op::Element, type, arguments, layouts[subject].size);
    case Intrinsic::listUnshareItem: append({Op::Unshare, arguments[0].place, {arguments[1]}}); return unit;
    case Intrinsic::narrowList:
        program.narrowedLists.insert(arguments[0].place.type);
        return callRuntime(intrinsic, arguments, type);
    case Intrinsic::read: return copy(slot(), Operand::Move);
    case Intrinsic::take: return copy(slot(), Operand::Take);
    case Intrinsic::copy: return copy(slot());
    case Intrinsic::write:
        checkStorable(arguments[1]);
        store(slot(), arguments[1]);
        return unit;
    case Intrinsic::moveItems:
        append({Op::MoveBytes,
                {},
                {arguments[0], arguments[1],
                 compute(Op::Mul, Types::I64, {arguments[2], integer(Types::I64, layouts[subject].size)})}});
        return unit;
    case Intrinsic::swap: {
        Operand first = copy(arguments[0].place, Operand::Take);
        Operand second = copy(arguments[1].place, Operand::Take);
        emit({layouts[subject].isCounted ? Op::Replace : Op::Assign, arguments[1].place, {first}});
        emit({layouts[subject].isCounted ? Op::Replace : Op::Assign, arguments[0].place, {second}});
        return unit;
    }

    case Intrinsic::isTrivial: return integer(type, layouts[subject].isCounted ? 0 : 1);
    case Intrinsic::bitWidth: return integer(type, uint64_t{8} * layouts[subject].size);
    case Intrinsic::isSigned: return integer(type, db_[subject].isSigned() ? 1 : 0);
    case Intrinsic::variantIndex: return variantOf(placeOf(arguments[0]));
    case Intrinsic::variantName: return variantName(placeOf(arguments[0]));
    case Intrinsic::sameObject:
        return compute(Op::Compare, type,
                       {retyped(arguments[0], Types::Address), retyped(arguments[1], Types::Address)});

    case Intrinsic::wrap: return compute(Op::Convert, type, arguments);
    case Intrinsic::countOnes: return compute(Op::CountOnes, type, arguments);
    case Intrinsic::leadingZeros: return compute(Op::LeadingZeros, type, arguments);
    case Intrinsic::trailingZeros: return compute(Op::TrailingZeros, type, arguments);
    case Intrinsic::multiplyHigh: return compute(Op::MultiplyHigh, type, arguments);
    case Intrinsic::floatToBits:
    case Intrinsic::floatFromBits: return copy(copy(placeOf(arguments[0])).place.part(type));
    case Intrinsic::sqrt: return compute(Op::Sqrt, type, arguments);
    case Intrinsic::abs: return compute(Op::Abs, type, arguments);
    case Intrinsic::floor: return compute(Op::Floor, type, arguments);
    case Intrinsic::ceil: return compute(Op::Ceil, type, arguments);
    case Intrinsic::round: return compute(Op::Round, type, arguments);
    case Intrinsic::trunc: return compute(Op::Truncate, type, arguments);

    case Intrinsic::weakHandle:
        function.weakTargets.append({subject, Types::Box});
        function.seenAfterTrap.push_back(subject);
        // The handle alone can take it to another task.
        if (db_.markers.has(subject, db_.items.send)) share(arguments[0]);
        [[fallthrough]];
    default: return callRuntime(intrinsic, arguments, type);
    }
}

void BodyLowering::share(const Operand& value) {
    if (program.features.hasTasks && !value.isConstant() && layouts[value.type()].isCounted)
        act(Op::Share, value.place);
}

Operand BodyLowering::lowerSpawn(ArrayRef<Operand> arguments, ArrayRef<Evidence> evidence) {
    SmallVector<Operand> fields{arguments[1]};
    for (const Evidence& handler : evidence) fields.push_back(copy(handler.value.place));
    ObjectTypeId job =
        layouts.boxObject("task", TypeList(llvm::map_range(fields, [](const Operand& field) { return field.type(); })));
    Operand made = allocate(Types::Box, layouts[job].fields, fields);
    share(made);
    return callRuntime(Intrinsic::startTask, {arguments[0], Operand::of(specializer_.jobFor(job)), made}, Types::U64);
}

Operand BodyLowering::lowerLockedCall(ArrayRef<Operand> arguments, TypeId guarded, ArrayRef<Evidence> evidence) {
    share(arguments[2]);
    for (const Evidence& given : evidence) share(given.value);
    Operand result =
        specializer_.callValue(*this, arguments[2].place, Operand::address(pointee(arguments[1], guarded)), evidence);
    BlockId succeeded = currentBlock();
    BlockId failed = addBlock();
    BlockId unwind = std::exchange(function.blocks[succeeded].back().failure, failed);

    moveTo(failed);
    Operand status = Operand::read(Function::Status);
    for (const Evidence& given : evidence) {
        if (db_[given.entry].kind != TypeKind::Throw) continue;
        BlockId next = addBlock();
        require(Comparison::Equal, status, Operand::read(given.value.place.part(Types::Address)), next);
        share(Operand::read(pointee(given.value, db_[given.entry].args[0])));
        jump(next);
        moveTo(next);
    }
    callRuntime(Intrinsic::releaseLock, {arguments[0], status}, Types::Unit);
    jump(unwind);

    moveTo(succeeded);
    share(result);
    callRuntime(Intrinsic::releaseLock, {arguments[0], integer(Types::Address, rt::Success)}, Types::Unit);
    CycleTypes::afterLock(*this);
    return result;
}

/// Gives `None` in place of a throw, or of the cancellation that the time limit has caused.
Operand BodyLowering::lowerInterceptedCall(Intrinsic intrinsic, ArrayRef<Operand> arguments,
                                           ArrayRef<Evidence> evidence, TypeId type) {
    bool isTimed = intrinsic == Intrinsic::callWithin;
    if (isTimed) function.seenAfterTrap.push_back(Types::Box);
    Operand limit = isTimed ? callRuntime(Intrinsic::beginTimeLimit, arguments[2], Types::U64) : Operand();
    Place outcome = addLocal(type, true);
    BlockId failed = addBlock();
    BlockId stopped = addBlock();
    BlockId done = addBlock();
    Operand result = specializer_.callValue(*this, placeOf(arguments[0]), arguments[1], evidence);
    BlockId unwind = std::exchange(function.blocks[currentBlock()].back().failure, failed);
    if (isTimed) callRuntime(Intrinsic::endTimeLimit, {limit, integer(Types::Address, rt::Success)}, Types::Bool);
    store(outcome, build(type, SomeVariant, result));
    jump(done);

    moveTo(failed);
    Operand status = Operand::read(Function::Status);
    if (isTimed)
        require(Comparison::Equal, callRuntime(Intrinsic::endTimeLimit, {limit, status}, Types::Bool),
                integer(Types::Bool, 0), stopped);
    for (const Evidence& given : evidence) {
        if (isTimed || db_[given.entry].kind != TypeKind::Throw) continue;
        BlockId next = addBlock();
        require(Comparison::Equal, status, Operand::read(given.value.place.part(Types::Address)), next);
        if (TypeId error = db_[given.entry].args[0]; layouts[error].isCounted)
            act(Op::Drop, pointee(given.value, error));
        jump(stopped);
        moveTo(next);
    }
    jump(unwind);

    moveTo(stopped);
    store(outcome, build(type, NoneVariant, {}));
    jump(done);
    moveTo(done);
    return temporary(outcome);
}

Operand BodyLowering::variantName(Place value) {
    ArrayRef<DeclId> variants = db_[db_[value.type].decl].members;
    TypeId text = db_.library.strType();
    TypeId list = db_.library.listOf(text);
    Static names = program.newObject(layouts.listObject(list), variants.size());
    for (auto [index, variant] : llvm::enumerate(variants))
        program.storeConstant(
            names, sizeof(rt::List) + index * layouts[text].size,
            Operand::of(specializer_.listData(db_.library.listOf(Types::U8), db_[variant].name), text));
    return copy(itemOf(Operand::of(program.statics.add(std::move(names)), list), variantOf(value), text));
}

} // namespace jade::mir

#include "mir/lower/crossing.h"

namespace jade::mir {

using Life = ScopedBuilder::Life;

namespace {

/// Whether an operation can hand objects to its caller: as its result, as an error, or in an `inout` argument.
bool givesObjects(ScopedBuilder& builder, TypeId signature, ArrayRef<Operand> arguments) {
    const TypeView& types = builder.program.types;
    return builder.layouts[types[signature].result()].isCounted || !types[types[signature].row()].args.empty() ||
           llvm::any_of(arguments, [](const Operand& argument) { return argument.kind == Operand::Address; });
}

} // namespace

Crossing Crossing::outward(Specializer& specializer, ScopedBuilder& builder, uint64_t levels) {
    Operand away = builder.callRuntime(Intrinsic::enclosingRegion, builder.integer(Types::I64, levels), Types::U64);
    Operand home = builder.callRuntime(Intrinsic::enclosingRegion, builder.integer(Types::I64, 0), Types::U64);
    builder.callRuntime(Intrinsic::switchRegion, away);
    builder.defer({Op::CallRuntime, {}, {home}, uint32_t(Intrinsic::switchRegion)}, Life::Scope);
    return {specializer, builder, home, away};
}

/// Turns borrowed bits into a value of their own.
Instruction Crossing::relocation(const Operand& region, Place bits) {
    return {Op::CallRuntime,
            builder_.addLocal(Types::U64),
            {region, Operand::of(specializer_.relocatorFor(bits.type)), Operand::address(bits)},
            uint32_t(Intrinsic::relocateValue)};
}

Operand Crossing::copyInto(const Operand& region, Place value, Place isWhole) {
    if (isWhole) builder_.assign(isWhole, builder_.integer(Types::Bool, 1));
    if (!builder_.layouts[value.type].isCounted) return builder_.copy(value);
    Place bits = builder_.addLocal(value.type);
    builder_.assign(bits, Operand::read(value));
    Instruction call = relocation(region, bits);
    builder_.append(call);
    if (isWhole) builder_.assign(isWhole, builder_.convert(Operand::read(call.result), Types::Bool));
    return builder_.copy(bits, Operand::Move);
}

Place Crossing::carry(Place original, bool isChanged) {
    if (!builder_.layouts[original.type].isCounted) return original;
    Place copy = builder_.addLocal(original.type, true);
    builder_.store(copy, copyInto(away_, original));
    builder_.keep(copy, Life::Scope);
    if (!isChanged) return copy;
    // Cleanups run last first.
    Place bits = builder_.addLocal(original.type);
    builder_.defer({Op::Replace, original, {Operand::move(bits)}}, Life::Scope);
    builder_.defer(relocation(home_, bits), Life::Scope);
    builder_.defer({Op::Assign, bits, {Operand::read(copy)}}, Life::Scope);
    return copy;
}

void Crossing::carryArguments(llvm::MutableArrayRef<Operand> arguments) {
    for (Operand& argument : arguments) {
        if (argument.isConstant()) continue;
        Place copy = carry(argument.place, argument.kind == Operand::Address);
        argument = argument.kind == Operand::Move ? builder_.copy(copy, Operand::Take) : Operand{argument.kind, copy};
    }
}

void Crossing::catchThrows(ArrayRef<Evidence> evidence) {
    for (const Evidence& given : evidence) {
        const Operand& target = given.value;
        const Type& info = builder_.program.types[given.entry];
        if (info.kind != TypeKind::Throw || !builder_.layouts[info.args[0]].isCounted) continue;
        Place slot = target.kind == Operand::Address ? target.place : builder_.pointee(target, info.args[0]);
        BlockId resume = builder_.currentBlock();
        BlockId handler = builder_.addBlock();
        builder_.moveTo(handler);
        ScopedBuilder::Mark before = builder_.mark();
        builder_.store(slot, bringBack(builder_.copy(slot, Operand::Move)));
        builder_.end(before, Life::Scope);
        builder_.jump(builder_.unwindBlock());
        builder_.moveTo(resume);
        builder_.catchInto(slot, handler);
    }
}

Operand Crossing::bringBack(const Operand& value) { return value.isConstant() ? value : copyInto(home_, value.place); }

FunctionId Specializer::relocatorFor(TypeId type) {
    if (FunctionId known = relocators_.lookup(type)) return known;
    FunctionId id = relocators_[type] = addHelper(db_.printer.show(type), "relocator");
    program_.functions[id].canFail = false;
    Builder builder(program_, id);
    builder.act(Op::Relocate, builder.pointee(Operand::read(builder.addParameter(Types::Address)), type));
    builder.returnUnit();
    return id;
}

Place Specializer::proxyFor(ScopedBuilder& builder, const Evidence& outer, std::optional<Operand> host) {
    TypeList args = db_.types.withSubject(outer.entry, outer.entry);
    SmallVector<Operand> held{builder.copy(outer.value.place)};
    if (host) held.insert(held.begin(), *host);
    return makeRecord(
        builder, outer.entry, held, builder.integer(Types::U64, 0),
        [&](DeclId operation, ObjectTypeId record) { return addProxy({operation, args}, record, host.has_value()); });
}

FunctionId Specializer::addProxy(const Instance& operation, ObjectTypeId record, bool isVisit) {
    Instance key = operation;
    key.args.append(program_.layouts[record].fields.types);
    auto [known, isNew] = thunks_.try_emplace(key);
    if (!isNew) return known->second;
    TypeId signature = signatureOf(operation);
    FunctionId id = known->second = addHelper(db_.printer.show(operation), "outside", {}, db_[signature].result());
    nameThunk(id, "proxy", key);
    ScopedBuilder builder(program_, id);
    const Fields& fields = program_.layouts[record].fields;
    Operand holder = Operand::read(builder.addParameter(Types::Box));
    SmallVector<Operand> arguments;
    for (size_t position = 0; position < db_[signature].parameters().size(); ++position) {
        Place parameter = addParameter(builder, signature, position, operation.decl);
        Passing passing = passingOf(operation, position);
        bool isMoved = isOwnedByCallee(passing) && program_.layouts[parameter.type].isCounted;
        arguments.push_back({passing == Passing::Inout ? Operand::Address
                             : isMoved                 ? Operand::Move
                                                       : Operand::Read,
                             parameter});
    }
    EvidenceList evidence{
        {fields.types.back(), Operand::read(builder.pointee(holder, fields.types.back(), fields.offsets.back()))}};
    for (TypeId entry : db_[db_[signature].row()].args)
        evidence.push_back({entry, Operand::read(builder.addParameter(entry))});

    if (isVisit) {
        // The host is a shared object whose first field is the runtime's context.
        Place host = builder.pointee(holder, fields.types.end()[-2], fields.offsets.end()[-2]);
        Operand context = Operand::read(builder.fieldOf(host, 0));
        std::optional<Crossing> wayBack;
        if (program_.features.hasIsolation && givesObjects(builder, signature, arguments)) {
            wayBack.emplace(*this, builder, builder.callRuntime(Intrinsic::regionAfterVisit, context, Types::U64),
                            builder.integer(Types::U64, rt::NoRelocation));
            wayBack->catchThrows(evidence);
            for (Operand& argument : arguments)
                if (argument.kind == Operand::Address) argument.place = wayBack->carry(argument.place, true);
        }

        ScopedBuilder::Mark outside = builder.mark();
        Operand visit = builder.callRuntime(Intrinsic::beginVisit, context, Types::U64);
        if (program_.features.hasIsolation) {
            BlockId refused = builder.addBlock();
            BlockId admitted = builder.addBlock();
            builder.branch(Comparison::Equal, visit, builder.integer(Types::U64, 0), refused, admitted);
            builder.moveTo(refused);
            std::string message =
                fmt::format("the context that serves `{}` has shut down", db_.printer.show(fields.types.back()));
            StaticId text = listData(db_.library.listOf(Types::U8), db_.tree.strings().save(message));
            builder.emitFallible(
                {.op = Op::Trap, .operands = {Operand::of(text, db_.library.strType())}, .trap = rt::Trap::Message});
            builder.jump(admitted);
            builder.moveTo(admitted);
        }
        builder.defer({Op::CallRuntime, {}, {visit}, uint32_t(Intrinsic::endVisit)}, Life::Scope);
        for (Operand& argument : arguments)
            if (argument.kind == Operand::Move) argument = builder.copy(argument.place, Operand::Take);
        Operand result = callOperation(builder, operation, arguments, evidence);
        builder.end(outside, Life::Scope, result);
        builder.leaveFunction(wayBack ? wayBack->bringBack(result) : result);
        return id;
    }
    Crossing crossing = Crossing::outward(*this, builder, 1);
    crossing.catchThrows(evidence);
    crossing.carryArguments(arguments);
    builder.leaveFunction(crossing.bringBack(callOperation(builder, operation, arguments, evidence)));
    return id;
}

} // namespace jade::mir

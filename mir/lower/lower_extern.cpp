// A call of a C function: its arguments go into a frame, on which the function's adapter is run.

#include "mir/lower/body_lowering.h"

namespace jade::mir {

Operand BodyLowering::lowerCallC(const CallCExpr& call, SourceRange range, TypeId type) {
    const Type& signature = db_[db_.signatures.typeOf(call.declaration)];
    ForeignFunction foreign{*db_.meta.linkageOf(call.declaration),
                            db_.decls.isLibrary(call.declaration) ? specializer_.useInProgram() : range};
    uint32_t size = 0;
    auto slotFor = [&](TypeId held, bool isByAddress) {
        return ForeignFunction::Slot{held, std::exchange(size, size + llvm::alignTo(layouts[held].size, 8)),
                                     isByAddress};
    };
    SmallVector<Operand> values;
    for (auto [operand, parameter] : llvm::zip(call.arguments, signature.parameters())) {
        bool isInout = db_.types.isInout(parameter);
        Operand value = hold(operand, {{}, false});
        if (TypeId list = value.type(); db_.is(list, db_.items.list)) {
            Operand none = integer(Types::I64, 0);
            if (isInout) emitFallible({Op::Reserve, value.place, {none}, layouts.listObject(list).index});
            value = Operand::address(itemOf(value, none, db_[list].args[0]));
            isInout = false;
        }
        values.push_back(value);
        foreign.parameters.push_back(slotFor(value.type(), isInout));
    }
    foreign.result = slotFor(type, false);

    Place frame = addLocal(db_.types.make(TypeKind::Tuple, TypeList(size / 8 + 1, Types::U64)));
    Operand address = compute(Op::Assign, Types::Address, Operand::address(frame));
    auto placeOf = [&](const ForeignFunction::Slot& slot) { return pointee(address, slot.type, slot.offset); };
    append({Op::Zero, frame});
    for (auto [value, slot] : llvm::zip(values, foreign.parameters)) assign(placeOf(slot), value);
    Operand adapter{Operand::Adapter, {.type = Types::Address}, program.foreignFunctions.size()};
    Operand isCalled = callRuntime(foreign.linkage.isBlocking ? Intrinsic::callBlockingC : Intrinsic::callC,
                                   {adapter, Operand::address(frame), integer(Types::I64, size)}, Types::Bool);
    guard(Comparison::NotEqual, isCalled, integer(Types::Bool, 0), rt::Trap::NoC);
    for (auto [value, slot] : llvm::zip(values, foreign.parameters))
        if (slot.isByAddress) assign(value.place, Operand::read(placeOf(slot)));
    Operand result = type == Types::Unit ? Operand::bits(type, 0) : copy(placeOf(foreign.result));
    program.foreignFunctions.push_back(std::move(foreign));
    return result;
}

} // namespace jade::mir

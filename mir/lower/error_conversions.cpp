// A provide's method may throw a precise error where its protocol or service declares `Throw[dyn Error]`. A call that
// goes through the protocol or service then catches that error, and throws it on as a `dyn Error`.
//
// Every other conversion of a thrown error is a `try` that the checker has written (`row_supplies.h`).

#include "frontend/check/any_error.h"
#include "mir/lower/specializer.h"

namespace jade::mir {

void Specializer::requestErrorTables(const Instance& method, SourceRange use) {
    for (auto [error, target] : errorConversionsOf(db_, method.decl))
        if (TypeId held = db_.types.substitute(error, method.args); held != target) tableFor(target, held, use);
}

void Specializer::convertThrown(ScopedBuilder& builder, ArrayRef<std::pair<Place, Evidence>> caught) {
    BlockId succeeded = builder.currentBlock();
    BlockId failed = builder.addBlock();
    BlockId unwind = std::exchange(builder.function.blocks[succeeded].back().failure, failed);

    builder.moveTo(failed);
    for (const auto& [slot, outer] : caught) {
        BlockId next = builder.addBlock();
        builder.require(Comparison::Equal, Operand::read(Function::Status), Operand::address(slot), next);
        Operand error = makeDyn(builder, builder.copy(slot, Operand::Move), outer.convertedTo, {});
        passToCatch(builder, error, outer.value);
        builder.jump(unwind);
        builder.moveTo(next);
    }
    builder.jump(unwind);
    builder.moveTo(succeeded);
}

/// Even the slot for an empty error needs an address of its own.
Place addErrorSlot(ScopedBuilder& builder, TypeId error) {
    return builder.addLocal(builder.layouts[error].size == 0 ? Types::U8 : error).part(error);
}

/// The error goes straight into its catch's slot, whose address then travels up as the status.
void passToCatch(ScopedBuilder& builder, const Operand& error, const Operand& slot) {
    bool isLocal = slot.kind == Operand::Address;
    builder.store(isLocal ? slot.place : builder.pointee(slot, error.type()), error);
    builder.assign(Function::Status, isLocal ? slot : Operand::read(slot.place.part(Types::Address)));
}

} // namespace jade::mir

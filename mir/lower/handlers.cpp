// The record that stands for a service in a row.
#include "mir/lower/specializer.h"

namespace jade::mir {

Place Specializer::makeRecord(ScopedBuilder& builder, TypeId service, ArrayRef<Operand> held, const Operand& identity,
                              llvm::function_ref<FunctionId(DeclId, ObjectTypeId)> codeOf) {
    ArrayRef<DeclId> operations = db_[db_[service].decl].members;
    SmallVector<Operand> fields(firstOperationField() + operations.size(), Operand::bits(Types::Address, 0));
    llvm::append_range(fields, held);
    ObjectTypeId object = program_.layouts.boxObject(
        "handler", TypeList(llvm::map_range(fields, [](const Operand& field) { return field.type(); })));
    const Fields& layout = program_.layouts[object].fields;
    for (auto [index, operation] : llvm::enumerate(operations))
        fields[firstOperationField() + index] = Operand::of(codeOf(operation, object));
    if (program_.features.hasHandlerIdentities) {
        auto used = static_cast<uint64_t>(
            llvm::count_if(held, [&](const Operand& part) { return db_.is(part.type(), DeclKind::Service); }));
        fields[0] = identity;
        fields[1] = Operand::bits(Types::Address, used == 0 ? 0 : used << 32 | layout.offsets[fields.size() - used]);
    }

    Place record = builder.addLocal(service, true);
    if (!program_.features.hasHandlerIdentities && held.size() == 1 && program_.layouts[held[0].type()].size == 0) {
        // With nothing in it but code, it needs no count, which all tasks would otherwise contend for.
        Static data = program_.newObject(object);
        for (auto [code, offset] : llvm::zip(ArrayRef(fields).drop_back(), layout.offsets))
            data.store(offset, sizeof(uint64_t), code);
        builder.assign(record, Operand::of(program_.statics.add(std::move(data)), service));
    } else {
        builder.store(record, builder.allocate(service, layout, fields));
    }
    builder.keep(record, ScopedBuilder::Life::Scope);
    return record;
}

/// The first evidence is the record.
Operand Specializer::callOperation(ScopedBuilder& builder, const Instance& operation, ArrayRef<Operand> arguments,
                                   ArrayRef<Evidence> evidence) {
    Operand record = evidence[0].value;
    Place code =
        builder.pointee(record, Types::Address,
                        sizeof(rt::Object) + (firstOperationField() + db_[operation.decl].index) * sizeof(uint64_t));
    Instruction call{Op::CallIndirect, {}, {Operand::read(code), record}};
    llvm::append_range(call.operands, arguments);
    return finishCall(builder, std::move(call), signatureOf(operation), evidence);
}

} // namespace jade::mir

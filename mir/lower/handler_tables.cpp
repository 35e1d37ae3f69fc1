// The intrinsics by which a context keeps handlers in a table, and supplies a row from that.
#include "mir/lower/body_lowering.h"

namespace jade::mir {

Evidence BodyLowering::findHandler(const Operand& finder, TypeId service) {
    StaticId name =
        specializer_.listData(db_.library.listOf(Types::U8), db_.tree.strings().save(db_.printer.show(service)));
    Operand found = specializer_.callValue(
        *this, placeOf(finder),
        {integer(Types::I64, db_.meta.numbering.of(service)), Operand::of(name, db_.library.strType())}, {});
    return {service, Operand::read(found.place.part(service))};
}

/// To the library, a record is some `Sync` object that it never looks into.
Operand BodyLowering::lowerTableIntrinsic(Intrinsic intrinsic, const Instance& instance, ArrayRef<Operand> arguments,
                                          ArrayRef<Evidence> evidence, TypeId type) {
    TypeId opaque = instance.args[0];
    if (intrinsic == Intrinsic::forEachHandler) {
        for (const Evidence& given : evidence) {
            if (!db_.is(given.entry, DeclKind::Service) || !db_.markers.has(given.entry, db_.items.sync)) continue;
            specializer_.callValue(*this, placeOf(arguments[0]),
                                   {integer(Types::I64, db_.meta.numbering.of(given.entry)),
                                    Operand::read(given.value.place.part(opaque))},
                                   {});
        }
        return Operand::bits(type, 0);
    }
    if (intrinsic == Intrinsic::callWithHandlers) {
        EvidenceList all;
        for (TypeId service : db_[instance.args[2]].args)
            if (db_.is(service, DeclKind::Service)) all.push_back(findHandler(arguments[0], service));
        llvm::append_range(all, evidence);
        if (all.size() == db_[db_[arguments[1].type()].row()].args.size())
            return specializer_.callValue(*this, placeOf(arguments[1]), {}, all);
        db_.report(Diag::MissingRowEntry, {}, db_.printer.show(instance.args[2]), "a context")
            .note("a context binds services, but never a `Throw`");
        return lowerKnown({}, type);
    }

    TypeId service = instance.args[1];
    if (intrinsic == Intrinsic::visitingHandler)
        return copy(specializer_
                        .proxyFor(*this, {service, Operand::read(arguments[0].place.part(service))},
                                  copy(placeOf(arguments[1])))
                        .part(opaque));
    auto used = db_.provides.servicesUsedBy(arguments[0].type(), service);
    if (!used) return lowerKnown({}, type);
    EvidenceList records(llvm::map_range(*used, [&](TypeId other) { return findHandler(arguments[1], other); }));
    SmallVector<Operand> held{copy(placeOf(arguments[0]))};
    for (const Evidence& record : records) held.push_back(copy(record.value.place));
    return copy(recordFor(service, held, {}).part(opaque));
}

} // namespace jade::mir

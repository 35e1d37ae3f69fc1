// List patterns. One tests the length of the list, and then the items that it names, counted from either end.

#include "mir/lower/body_lowering.h"

namespace jade::mir {

/// The locals are made ahead of the tests, so that the same cleanups are pending after each of several alternatives.
void BodyLowering::prepareSlices(PatternId id) {
    const Pattern& pattern = body_[id];
    if (const auto* list = pattern.tryAs<ListPattern>(); list && list->slice) {
        Place slice = slices_[id] = addLocal(typeOf(list->slice), true);
        append({Op::Zero, slice});
        keep(slice, Life::Operation);
    }
    for (PatternId part : pattern.parts()) prepareSlices(part);
}

void BodyLowering::testList(PatternId id, Subject subject, BlockId& otherwise, Bindings& bindings) {
    const auto& list = body_.as<ListPattern>(id);
    if (otherwise)
        require(list.rest ? Comparison::GreaterEqual : Comparison::Equal, itemCount(Operand::read(subject.place)),
                integer(Types::I64, list.itemCount()), otherwise);

    auto cutSlice = [&] {
        if (!list.slice) return;
        slots_[list.subject] = {subject.place};
        Place slice = slices_.lookup(id);
        emit({Op::Replace, slice, {value(list.slice)}});
        test(list.parts[*list.rest], {.place = slice, .isFleeting = true, .isOwned = true}, otherwise, bindings);
    };
    // A slice may share the list's memory, so it is cut before the list is made the only holder of its items.
    bool changesItems = subject.isLent && changesPartOf(id);
    if (changesItems) cutSlice();

    // What cannot be copied has to be taken out of the list.
    subject.isOwned = subject.isOwned && list.itemCount() > 0 && !db_.markers.isCopyable(subject.place.type);
    if ((changesItems || subject.isOwned) && program.types.isList(subject.place.type))
        append({Op::Unshare, subject.place});
    for (auto [position, part] : llvm::enumerate(list.parts)) {
        if (list.rest == position || body_[part].is<AnyPattern>()) continue;
        Subject item = subject;
        item.place = itemAt(subject.place, list.offsetOf(position));
        test(part, item, otherwise, bindings);
    }
    if (!changesItems) cutSlice();
}

void BodyLowering::requireItem(Place list, int64_t offset, BlockId otherwise) {
    require(Comparison::GreaterEqual, itemCount(Operand::read(list)),
            integer(Types::I64, offset < 0 ? -offset : offset + 1), otherwise);
}

Place BodyLowering::itemAt(Place list, int64_t offset) {
    Operand index = integer(Types::I64, offset);
    if (offset < 0) index = compute(Op::Add, Types::I64, {itemCount(Operand::read(list)), index});
    return itemOf(Operand::read(list), index, db_[list.type].args[0]);
}

} // namespace jade::mir

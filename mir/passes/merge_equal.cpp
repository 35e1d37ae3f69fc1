// Generic code is lowered once for each type, but types of one layout give the same machine code. This keeps one of
// each: of the library's functions, of constant data, and of the types of object that only differ in what they hold.

#include "mir/fingerprint.h"
#include "mir/passes/passes.h"

namespace jade::mir {
namespace {

/// A leak report must not name one type of list where it may be another.
void renameAsShared(const Items& items, Items::Index item) {
    Program& program = items.program;
    if (auto [kind, id] = items[item]; kind == Operand::ObjectType && program.layouts[ObjectTypeId(id)].item) {
        program.layouts.rename(ObjectTypeId(id), program.layouts[ObjectTypeId(id)].name + " or a list like it");
    }
}

} // namespace

void mergeEqual(Program& program) {
    Items items(program);
    auto kept = llvm::to_vector(llvm::seq<Items::Index>(items.size()));
    std::vector<bool> isShared(items.size());
    Fingerprint fingerprint(items, [&](Items::Index used) { return kept[used]; });
    DenseMap<Hash, Items::Index> byHash;
    std::vector<Items::Index> order = items.usedFirst();
    for (Items::Index item : order) {
        auto [kind, id] = items[item];
        if (kind == Operand::Function && !items.functionAt(item)->isLibrary) continue;
        if (kind == Operand::ObjectType) {
            const ObjectType& object = program.layouts[ObjectTypeId(id)];
            if (!object.item && object.type != Types::Box) continue;
            // Text is the commonest thing in a leak report, and keeps its name.
            fingerprint.addText(object.item && object.item != Types::U8 ? "" : object.name);
        }
        fingerprint.addItem(item);
        kept[item] = byHash.try_emplace(fingerprint.finish(), item).first->second;
        isShared[kept[item]] = kept[item] != item;
    }
    for (Items::Index item : order) {
        if (kept[item] == item) items.replaceUses(item, [&](Items::Index used) { return kept[used]; });
        if (isShared[item]) renameAsShared(items, item);
    }
}

} // namespace jade::mir

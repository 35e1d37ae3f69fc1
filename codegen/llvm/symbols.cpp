// The names by which units know each other's functions, data and types.

#include "codegen/llvm/units.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/xxhash.h>

namespace jade::native {

using namespace mir;

/// Each type takes the first free place from its hash on, in a table that is at most half full.
void Units::numberTypes() {
    // The variants of an enum stay side by side, so that a match can jump by their numbers.
    std::map<std::pair<TypeId, uint32_t>, SmallVector<ObjectTypeId, 1>> byOwner;
    size_t count = 0;
    for (Items::Index item : order_) {
        if (items[item].kind != Operand::ObjectType) continue;
        ObjectTypeId id(items[item].id);
        TypeId type = program.layouts[id].type;
        byOwner[{type, type == Types::Box ? id.index : 0}].push_back(id);
        ++count;
    }
    std::vector<std::pair<uint64_t, ArrayRef<ObjectTypeId>>> runs;
    for (auto& [owner, run] : byOwner) {
        llvm::sort(run);
        const ObjectType& first = program.layouts[run[0]];
        fingerprint_.addText(first.name);
        fingerprint_.add(first.size);
        for (TypeId field : first.fields.types) fingerprint_.addText(program.db.show(field));
        runs.emplace_back(fingerprint_.finish().first, run);
    }
    llvm::stable_sort(runs, llvm::less_first());

    numbers_.assign(program.objectCode.size(), NoNumber);
    size_t places = std::bit_ceil(2 * count);
    for (auto [hash, run] : runs) {
        size_t first = hash % places;
        for (size_t next = first; next < first + run.size(); ++next)
            if (next < objectTypes_.size() && objectTypes_[next]) first = next + 1;
        objectTypes_.resize(std::max(objectTypes_.size(), first + run.size()));
        for (auto [position, type] : llvm::enumerate(run)) {
            objectTypes_[first + position] = type;
            identities_[items.indexOf(Operand::ObjectType, type.index)] = numbers_[type.index] = first + position;
        }
    }
}

void Units::nameItems() {
    llvm::StringMap<size_t> namesakes;
    for (Items::Index item : order_)
        if (const Function* function = items.functionAt(item)) ++namesakes[function->name];
    llvm::StringMap<size_t> taken;
    for (Items::Index item : order_) {
        if (items[item].kind == Operand::ObjectType) continue;
        const Function* function = items.functionAt(item);
        std::string& symbol = symbols_[item] = function ? function->name : "static";
        // A plain name could be that of a C function.
        if (function && symbol.find_first_of(".:") == std::string::npos)
            symbol.insert(0, function->isLibrary ? "jade::" : "app::");
        if (!function || namesakes[function->name] > 1) {
            fingerprint_.addItem(item);
            symbol += fmt::format(".{:012x}", fingerprint_.finish().first >> 16);
        }
        if (size_t earlier = taken[symbol]++; earlier > 0) symbol += fmt::format(".{}", earlier);
        identities_[item] = llvm::xxh3_64bits(symbol);
    }
}

} // namespace jade::native

// Gives out the numbers of types and declarations as meta code first meets them.

#include "frontend/meta/numbering.h"

#include "frontend/db/compiler_db.h"

namespace jade {

/// Two declarations at a prompt can have one name. The later one then takes the next free number.
template <typename Id> int64_t Numbering::Table<Id>::add(Id id, uint64_t hash) {
    auto number = static_cast<int64_t>(hash >> 2);
    while (!ids.try_emplace(number, id).second) ++number;
    return numbers[id] = number;
}

int64_t Numbering::of(DeclId decl) {
    if (!decl) return -1;
    if (auto known = decls_.numbers.find(decl); known != decls_.numbers.end()) return known->second;
    return decls_.add(decl, db_.stableNames.of(decl).hash.first);
}

int64_t Numbering::of(TypeId type) {
    if (!type) return -1;
    if (auto known = types_.numbers.find(type); known != types_.numbers.end()) return known->second;
    return types_.add(type, db_.stableNames.of(type).hash.first);
}

} // namespace jade

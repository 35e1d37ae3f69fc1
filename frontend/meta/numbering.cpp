#include "frontend/meta/numbering.h"

#include "frontend/db/compiler_db.h"

#include <llvm/ADT/StableHashing.h>

namespace jade {

/// It takes the first free number from its hash on.
template <typename Id> int64_t Numbering::Table<Id>::add(Id id, uint64_t hash) {
    auto number = static_cast<int64_t>(hash & INT32_MAX);
    while (!ids.try_emplace(number, id).second) number = (number + 1) & INT32_MAX;
    return numbers[id] = number;
}

int64_t Numbering::of(DeclId decl) {
    if (!decl) return -1;
    if (auto known = decls_.numbers.find(decl); known != decls_.numbers.end()) return known->second;
    const Decl& info = db_[decl];
    uint64_t own = info.name.empty() ? info.index : llvm::xxh3_64bits(info.name);
    return decls_.add(decl, llvm::stable_hash_combine(of(info.parent), own));
}

int64_t Numbering::of(TypeId type) {
    if (!type) return -1;
    if (auto known = types_.numbers.find(type); known != types_.numbers.end()) return known->second;
    const Type& info = db_[type];
    SmallVector<llvm::stable_hash> words;
    for (TypeId arg : info.args) words.push_back(of(arg));
    if (info.kind == TypeKind::Row) llvm::sort(words);
    for (StringRef name : info.names) words.push_back(llvm::xxh3_64bits(name));
    words.append({uint64_t(info.kind), uint64_t(info.isSend), uint64_t(of(info.decl)), info.number});
    return types_.add(type, llvm::stable_hash_combine(words));
}

} // namespace jade

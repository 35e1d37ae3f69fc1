// Interns compile-time values, and writes them as text for messages.

#include "frontend/db/values.h"

#include "frontend/db/compiler_db.h"

#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/xxhash.h>

#include <cstring>

namespace jade {
namespace {

constexpr size_t ShownItems = 32;
constexpr unsigned ShownDepth = 4;

uint64_t scalarAt(StringRef bytes, size_t index, const Type& type) {
    size_t size = type.bitWidth() / 8;
    uint64_t bits = 0;
    std::memcpy(&bits, bytes.substr(index * size).bytes_begin(), size);
    return bits;
}

std::string showScalar(const Type& type, uint64_t bits) {
    if (type.kind == TypeKind::Bool) return bits != 0 ? "true" : "false";
    if (type.isSigned()) return fmt::to_string(llvm::SignExtend64(bits, type.bitWidth()));
    if (type.isInteger()) return fmt::to_string(bits);
    std::string text;
    auto word = static_cast<uint32_t>(bits);
    if (type.kind == TypeKind::Char)
        return llvm::convertUTF32ToUTF8String(ArrayRef<llvm::UTF32>(word), text) ? text : "?";
    text = type.kind == TypeKind::F32 ? fmt::to_string(std::bit_cast<float>(word))
                                      : fmt::to_string(std::bit_cast<double>(bits));
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

} // namespace

ValueId Values::intern(Value value) {
    uint64_t hash = mixHash(mixHash(0, value.type.index), value.bits);
    if (!value.bytes.empty()) hash = mixHash(hash, llvm::xxh3_64bits(value.bytes));
    for (ValueId part : value.parts) hash = mixHash(hash, part.index);
    // The high bits are the best mixed. The map reserves the two largest keys.
    ValueId& latest = byHash_[hash >> 33];
    for (ValueId id = latest; id; id = sameHash_[id]) {
        const Value& known = values_[id];
        if (known.type == value.type && known.bits == value.bits && known.bytes == value.bytes &&
            known.parts == value.parts)
            return id;
    }
    value.bytes = value.bytes.copy(storage_);
    value.parts = value.parts.copy(storage_);
    sameHash_.add(latest);
    return latest = values_.add(value);
}

ValueId Values::text(StringRef bytes) { return intern({.type = db_.library.strType(), .bytes = bytes}); }

ValueId Values::list(TypeId item, ArrayRef<ValueId> items) {
    if (!db_[item].isScalar()) return intern({.type = db_.library.listOf(item), .parts = items});
    std::string bytes;
    for (ValueId id : items) bytes.append(reinterpret_cast<const char*>(&values_[id].bits), db_[item].bitWidth() / 8);
    return intern({.type = db_.library.listOf(item), .bytes = bytes});
}

ValueId Values::tuple(ArrayRef<ValueId> parts) {
    TypeList types(llvm::map_range(parts, [&](ValueId part) { return values_[part].type; }));
    return intern({.type = db_.types.make(TypeKind::Tuple, types), .parts = parts});
}

ValueId Values::record(SmallVector<std::pair<StringRef, ValueId>> fields) {
    llvm::sort(fields);
    SmallVector<std::pair<StringRef, TypeId>> types;
    for (auto [name, value] : fields) types.emplace_back(name, values_[value].type);
    return intern({.type = db_.types.record(types), .parts = llvm::to_vector(llvm::make_second_range(fields))});
}

SmallVector<ValueId> Values::itemsOf(ValueId list) {
    const Value& value = values_[list];
    TypeId item = db_[value.type].args[0];
    SmallVector<ValueId> items(value.parts);
    for (size_t index = 0; index < value.bytes.size() * 8 / db_[item].bitWidth(); ++index)
        items.push_back(intern({item, scalarAt(value.bytes, index, db_[item])}));
    return items;
}

ValueId Values::fieldOf(ValueId value, StringRef name) const {
    TypeId type = values_[value].type;
    if (db_[type].kind != TypeKind::Record && (!db_.is(type, DeclKind::Struct) || db_.library.hasItems(type)))
        return {};
    for (auto [index, part] : llvm::enumerate(values_[value].parts))
        if (db_.signatures.fieldName(type, index) == name) return part;
    return {};
}

std::string Values::show(ValueId id, unsigned depth) const {
    if (!id || depth > ShownDepth) return "...";
    const Value& value = values_[id];
    const Type& type = db_[value.type];
    if (type.isScalar()) return showScalar(type, value.bits);
    if (type.kind == TypeKind::Function || type.kind == TypeKind::Dyn)
        return fmt::format("<{}>", db_.printer.show(value.type));
    if (type.decl == db_.items.str) return value.bytes.str();
    return db_.library.hasItems(value.type) ? showItems(value, depth) : showFields(id, depth);
}

std::string Values::showItems(const Value& list, unsigned depth) const {
    const Type& item = db_[db_[list.type].args[0]];
    size_t count = item.isScalar() ? list.bytes.size() * 8 / item.bitWidth() : list.parts.size();
    std::string shown = joined(llvm::seq(std::min(count, ShownItems)), ", ", [&](size_t index) {
        return item.isScalar() ? showScalar(item, scalarAt(list.bytes, index, item))
                               : show(list.parts[index], depth + 1);
    });
    return fmt::format("[{}{}]", shown, count > ShownItems ? ", ..." : "");
}

std::string Values::showFields(ValueId id, unsigned depth) const {
    const Value& value = values_[id];
    const Type& type = db_[value.type];
    if (db_.meta.isDescriptor(value.type) || db_.is(value.type, LibraryItem::Flag)) {
        // In a label that holds a set, a descriptor may be negated, as in `!Copyable`.
        ValueId isRemoved = fieldOf(id, "isRemoved");
        return (isRemoved && values_[isRemoved].bits != 0 ? "!" : "") + show(fieldOf(id, "name"));
    }
    bool hasNames = type.kind == TypeKind::Record || db_.is(value.type, DeclKind::Struct);
    std::string inner = joined(llvm::seq(std::min(value.parts.size(), ShownItems)), ", ", [&](size_t field) {
        // Any meta code can have a value shown.
        bool isPrivate = db_.is(value.type, DeclKind::Struct) && db_[db_[type.decl].members[field]].modifiers.isPrivate;
        return (hasNames ? db_.signatures.fieldName(value.type, field).str() + ": " : "") +
               (isPrivate ? "<private>" : show(value.parts[field], depth + 1));
    });
    DeclId named = db_.is(value.type, DeclKind::Enum) ? db_[type.decl].members[value.bits] : type.decl;
    std::string name = named ? db_[named].name.str() : "";
    if (hasNames) return fmt::format("{}{}{{ {} }}", name, named ? " " : "", inner);
    return named && inner.empty() ? name : fmt::format("{}({})", name, inner);
}

} // namespace jade

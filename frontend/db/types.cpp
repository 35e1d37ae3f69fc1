// Interns types, substitutes their parameters, and orders the entries of rows.

#include "frontend/db/types.h"

#include "frontend/base/limits.h"

#include <array>

namespace jade {

StringRef builtinName(TypeKind kind) {
    static constexpr std::array Names{"?",  "Never", "bool", "char", "i8",  "i16", "i32",     "i64",
                                      "u8", "u16",   "u32",  "u64",  "f32", "f64", "address", "box"};
    return kind <= TypeKind::Box ? Names[static_cast<size_t>(kind)] : "";
}

bool Type::isTooLarge() const { return weight > limits::TypeWeight || depth > limits::TypeDepth; }

unsigned Type::bitWidth() const {
    switch (kind) {
    case TypeKind::Bool:
    case TypeKind::I8:
    case TypeKind::U8: return 8;
    case TypeKind::I16:
    case TypeKind::U16: return 16;
    case TypeKind::Char:
    case TypeKind::I32:
    case TypeKind::U32:
    case TypeKind::F32: return 32;
    default: return 64;
    }
}

Types::Types() {
    for (size_t kind = 0; kind <= Unit.index; ++kind) make(static_cast<TypeKind>(kind), {});
    make(TypeKind::Row, {});
}

TypeId Types::intern(Type type) {
    uint64_t hash = mixHash(static_cast<uint64_t>(type.kind), uint64_t{type.decl.index} << 32 | type.number);
    for (TypeId arg : type.args) hash = mixHash(hash, arg.index);
    for (StringRef name : type.names) hash = mixHash(hash, llvm::hash_value(name));
    // The map reserves the two largest keys.
    TypeId& latest = byHash_[hash >> 1];
    for (TypeId id = latest; id; id = sameHash_[id]) {
        const Type& known = types_[id];
        if (std::tie(known.kind, known.isSend, known.decl, known.number) ==
                std::tie(type.kind, type.isSend, type.decl, type.number) &&
            known.args == type.args && known.names == type.names)
            return id;
    }
    type.args = type.args.copy(storage_);
    type.names = type.names.copy(storage_);
    type.hasVariables = type.kind == TypeKind::Variable;
    type.hasParams = type.kind == TypeKind::Param;
    type.hasError = type.kind == TypeKind::Error;
    type.hasComputed = type.kind == TypeKind::Computed;
    type.weight = type.depth = 1;
    for (TypeId id : type.args) {
        const Type& arg = types_[id];
        type.hasVariables |= arg.hasVariables;
        type.hasParams |= arg.hasParams;
        type.hasError |= arg.hasError;
        type.hasComputed |= arg.hasComputed;
        type.weight = llvm::SaturatingAdd(type.weight, arg.weight);
        type.depth = std::max(type.depth, arg.depth + 1);
    }
    sameHash_.add(latest);
    return latest = types_.add(type);
}

TypeId Types::variable(size_t number) {
    while (variables_.size() <= number)
        variables_.push_back(intern({.kind = TypeKind::Variable, .number = static_cast<uint32_t>(variables_.size())}));
    return variables_[number];
}

TypeId Types::record(SmallVector<std::pair<StringRef, TypeId>> fields) {
    llvm::sort(fields);
    return intern({.kind = TypeKind::Record,
                   .args = llvm::to_vector(llvm::make_second_range(fields)),
                   .names = llvm::to_vector(llvm::make_first_range(fields))});
}

TypeId Types::function(ArrayRef<TypeId> parameters, TypeId result, TypeId row, bool isSend) {
    TypeList args(parameters);
    args.append({result, row});
    return intern({.kind = TypeKind::Function, .isSend = isSend, .args = args});
}

std::strong_ordering Types::compare(TypeId a, TypeId b) const {
    const Type& first = types_[a];
    const Type& second = types_[b];
    if (a == b || first.kind != second.kind) return first.kind <=> second.kind;
    if (auto order = compareHeads(a, b); std::is_neq(order)) return order;
    for (auto [left, right] : llvm::zip(first.args, second.args))
        if (left != right) return compare(left, right);
    for (auto [left, right] : llvm::zip(first.names, second.names))
        if (left != right) return left.compare(right) <=> 0;
    // Only at a prompt can two declarations have one name. Their ids decide then.
    return std::tuple(first.args.size(), first.isSend, a.index) <=>
           std::tuple(second.args.size(), second.isSend, b.index);
}

bool Types::precedes(TypeId a, TypeId b) const { return std::is_lt(compare(a, b)); }

TypeId Types::row(ArrayRef<TypeId> entries) {
    TypeList flat;
    for (const TypeId& entry : entries)
        llvm::append_range(flat, types_[entry].kind == TypeKind::Row ? types_[entry].args : ArrayRef(entry));
    llvm::sort(flat, [&](TypeId a, TypeId b) { return precedes(a, b); });
    return make(TypeKind::Row, flat);
}

TypeId Types::mapArgs(TypeId type, llvm::function_ref<TypeId(TypeId)> replace) {
    Type mapped = types_[type];
    auto args = llvm::to_vector(llvm::map_range(mapped.args, replace));
    mapped.args = args;
    if (mapped.kind == TypeKind::Row) return row(args);
    TypeId result = intern(mapped);
    bool isReady = mapped.kind == TypeKind::Computed && !types_[result].hasParams && !types_[result].hasVariables;
    return isReady ? compute(result) : result;
}

TypeId Types::substitute(TypeId type, ArrayRef<TypeId> args) {
    const Type& info = types_[type];
    if (!info.hasParams) return type;
    if (info.kind == TypeKind::Param) return info.number < args.size() ? args[info.number] : Error;
    return mapArgs(type, [&](TypeId arg) { return substitute(arg, args); });
}

TypeList Types::substituteAll(ArrayRef<TypeId> types, ArrayRef<TypeId> args) {
    return TypeList(llvm::map_range(types, [&](TypeId type) { return substitute(type, args); }));
}

TypeList Types::withSubject(TypeId subject, TypeId interface) const {
    TypeList args{subject};
    llvm::append_range(args, types_[interface].args);
    return args;
}

bool Types::mentions(TypeId type, TypeId part) const {
    if (types_[type].depth <= types_[part].depth) return type == part;
    return llvm::any_of(types_[type].args, [&](TypeId arg) { return mentions(arg, part); });
}

} // namespace jade

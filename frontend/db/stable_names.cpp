// Computes the stable names of declarations, types and values.

#include "frontend/db/stable_names.h"

#include "frontend/db/compiler_db.h"

#include <llvm/Support/xxhash.h>

namespace jade {

NameBuilder& NameBuilder::add(uint64_t word) {
    words_.push_back(word);
    return *this;
}

NameBuilder& NameBuilder::add(StringRef text) {
    size_t start = add(text.size()).words_.size();
    words_.resize(start + llvm::divideCeil(text.size(), sizeof(uint64_t)));
    llvm::copy(text, reinterpret_cast<char*>(words_.data() + start));
    return *this;
}

NameBuilder& NameBuilder::add(const StableName& part) {
    modules_ |= part.modules;
    return add(part.hash.first).add(part.hash.second);
}

StableName NameBuilder::finish() const {
    llvm::XXH128_hash_t hash =
        llvm::xxh3_128bits({reinterpret_cast<const uint8_t*>(words_.data()), words_.size_in_bytes()});
    return {{hash.high64, hash.low64}, modules_};
}

StableName StableNames::of(DeclId decl) {
    if (!decl) return {};
    if (auto known = decls_.find(decl); known != decls_.end()) return known->second;
    const Decl& info = db_[decl];
    if (info.kind == DeclKind::Provide) {
        nameProvidesOf(info.parent);
        return decls_.lookup(decl);
    }
    NameBuilder builder(info.name);
    builder.add(of(info.parent)).add(static_cast<uint64_t>(info.kind));
    if (info.name.empty() || info.name == "_" || info.kind == DeclKind::Override) builder.add(info.index);
    StableName name = builder.finish();
    if (info.kind == DeclKind::Module && !isStandardModule(info.name))
        name.modules = uint64_t{1} << name.hash.first % 64;
    return decls_[decl] = name;
}

/// A provide has no name, so it goes by its position among the provides of its module.
void StableNames::nameProvidesOf(DeclId module) {
    StableName owner = of(module);
    uint64_t position = 0;
    for (DeclId item : db_[module].members)
        if (db_[item].kind == DeclKind::Provide)
            decls_[item] = NameBuilder("provide").add(owner).add(position++).finish();
}

StableName StableNames::of(TypeId type) {
    if (!type) return {};
    if (type.index < types_.size() && types_[type.index]) return types_[type.index];
    const Type& info = db_[type];
    NameBuilder builder("type");
    builder.add(static_cast<uint64_t>(info.kind) << 1 | (info.isSend ? 1 : 0)).add(of(info.decl));
    info.kind == TypeKind::Value ? builder.add(of(ValueId(info.number))) : builder.add(info.number);
    builder.add(info.args.size());
    for (TypeId arg : info.args) builder.add(of(arg));
    for (StringRef field : info.names) builder.add(field);
    StableName name = builder.finish();
    // A type parameter can stand for one of the library's types, wherever it is declared.
    if (info.kind == TypeKind::Param) name.modules = 0;
    types_.resize(db_.types.size());
    return types_[type.index] = name;
}

StableName StableNames::of(ValueId value) {
    if (!value) return {};
    const Value& info = db_[value];
    NameBuilder builder(info.bytes);
    builder.add(of(info.type));
    db_[info.type].kind == TypeKind::Function ? builder.add(of(info.instance())).add(info.lambda())
                                              : builder.add(info.bits);
    for (ValueId part : info.parts) builder.add(of(part));
    return builder.finish();
}

StableName StableNames::of(const Instance& instance) {
    NameBuilder builder("instance");
    builder.add(of(instance.decl));
    for (TypeId arg : instance.args) builder.add(of(arg));
    return builder.finish();
}

void StableNames::nameGenerated(DeclId decl, NameBuilder origin) {
    origin.add(of(db_[decl].parent)).add(static_cast<uint64_t>(db_[decl].kind));
    uint32_t earlier = countsByOrigin_[origin.finish().hash]++;
    decls_[decl] = origin.add(earlier).finish();
}

void StableNames::nameGeneratedInCode(DeclId decl, ArrayRef<TypeId> typeArguments) {
    const Decl& info = db_[decl];
    NameBuilder origin(info.name);
    // The position counts from the code around it, so that an edit elsewhere in the file leaves the name as it is.
    const Decl& parent = db_[info.parent];
    if (info.range) {
        const SourceFile& file = db_.sources[db_.sources.fileAt(info.range.begin)];
        bool isInParent = parent.range && &db_.sources[db_.sources.fileAt(parent.range.begin)] == &file;
        origin.add(file.portablePath).add(info.range.begin - (isInParent ? parent.range.begin : file.firstOffset));
    }
    for (TypeId arg : typeArguments) origin.add(of(arg));
    nameGenerated(decl, std::move(origin));
}

std::strong_ordering StableNames::compareHeads(TypeId a, TypeId b) {
    const Type& first = db_[a];
    const Type& second = db_[b];
    if (first.kind == TypeKind::Value) return of(a).hash <=> of(b).hash;
    if (first.number != second.number || first.decl == second.decl) return first.number <=> second.number;
    if (int order = db_[first.decl].name.compare(db_[second.decl].name)) return order <=> 0;
    return of(first.decl).hash <=> of(second.decl).hash;
}

} // namespace jade

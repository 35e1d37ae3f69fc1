// Decides which markers a type has. `Plain` has a file of its own, plain.cpp.

#include "frontend/db/compiler_db.h"
#include "support/check.h"

namespace jade {

bool Markers::isMarker(DeclId protocol) const {
    return llvm::is_contained({db_.items.copyable, db_.items.send, db_.items.sync, db_.items.integer,
                               db_.items.floating, db_.items.plainEnum, db_.items.sharedObject, db_.items.plain,
                               db_.items.reified, db_.items.forC},
                              protocol);
}

bool Markers::isPredicate(TypeId bound) const { return db_.is(bound, DeclKind::Function); }

bool Markers::isCopyable(TypeId type) { return has(type, db_.items.copyable); }

bool Markers::has(TypeId type, DeclId marker) {
    if (auto known = answers_.find({type, marker}); known != answers_.end()) return known->second;
    JADE_CHECK(isMarker(marker), "the compiler decides only markers");
    const Type& info = db_[type];
    bool result = false;
    if (marker == db_.items.copyable || marker == db_.items.send) {
        DenseSet<DeclId> visited;
        result = partsHaveMarker(type, marker, visited, false);
    } else if (marker == db_.items.plain) {
        result = !obstacleToPlain(type, false);
    } else if (info.kind == TypeKind::Param) {
        result = llvm::is_contained(db_.signatures.assumedProtocols(type), db_.signatures.typeOf(marker));
    } else if (marker == db_.items.forC) {
        result = !obstacleToC(type);
    } else if (marker == db_.items.reified) {
        result = llvm::all_of(info.args, [&](TypeId arg) {
            return !db_[arg].hasParams || db_[arg].kind == TypeKind::Row || has(arg, marker);
        });
    } else if (marker == db_.items.sync) {
        auto isSync = [&](TypeId entry) { return has(entry, marker); };
        result = info.kind == TypeKind::Row
                     ? llvm::all_of(info.args, isSync)
                     : info.kind == TypeKind::Variable || db_.policies.of(type).sharing == Sharing::Sync;
    } else if (marker == db_.items.plainEnum) {
        auto isPlain = [&](DeclId variant) { return db_[variant].members.empty(); };
        result = db_.is(type, DeclKind::Enum) && llvm::all_of(db_[info.decl].members, isPlain) && isCopyable(type);
    } else {
        result = marker == db_.items.integer    ? info.isInteger()
                 : marker == db_.items.floating ? info.isFloat()
                                                : db_.policies.of(type).isShared;
    }
    return answers_[{type, marker}] = result;
}

TypeId Markers::obstacleToC(TypeId type) {
    const Type& info = db_[type];
    if ((info.isScalar() && type != Types::Char) || db_.is(type, db_.items.pointer)) return {};
    if (info.kind == TypeKind::Param) return has(type, db_.items.forC) ? TypeId() : type;
    if (db_.is(type, db_.items.array) && db_.library.countOf(info.args[1]) == 0U) return type;
    const Policies& policies = db_.policies.of(type);
    bool isInline = (db_.is(type, DeclKind::Struct) || db_.is(type, DeclKind::Newtype)) && !policies.isShared &&
                    !policies.isHeap && !policies.dropMethod;
    if (!isInline || info.decl == db_.items.str || db_[info.decl].members.empty() || info.isTooLarge()) return type;
    // A struct that holds itself is its own obstacle.
    if (auto [known, isNew] = obstaclesToC_.try_emplace(type, type); !isNew) return known->second;
    TypeId obstacle;
    for (TypeId field : db_.signatures.fieldTypes(type))
        if (!obstacle) obstacle = obstacleToC(field);
    return obstaclesToC_[type] = obstacle;
}

/// Decides `Copyable` or `Send`. The fields of a generic type are looked at once, as if its parameters had the marker
/// (`insideDeclaration`), and its arguments are checked at each use.
/// Phantom arguments are left out, which relies on `checkDataType` refusing every field that could hold one.
bool Markers::partsHaveMarker(TypeId type, DeclId marker, DenseSet<DeclId>& visited, bool insideDeclaration) {
    const Type& info = db_[type];
    bool isSend = marker == db_.items.send;
    auto holds = [&](TypeId part) { return partsHaveMarker(part, marker, visited, insideDeclaration); };
    switch (info.kind) {
    case TypeKind::Function:
    case TypeKind::Dyn: return !isSend || info.isSend;
    case TypeKind::Param:
        return insideDeclaration ||
               llvm::is_contained(db_.signatures.assumedProtocols(type), db_.signatures.typeOf(marker)) ||
               (isSend && (has(type, db_.items.integer) || has(type, db_.items.floating)));
    case TypeKind::Computed: return !isSend && llvm::all_of(info.args, holds);
    case TypeKind::Nominal: break;
    default: return llvm::all_of(info.args, holds);
    }

    const Decl& decl = db_[info.decl];
    const Policies& policies = db_.policies.of(info.decl);
    if (!isSend && policies.hasRecord && decl.isDataType() && db_.meta.givesUpCopying(info.decl)) return false;
    if (info.decl == db_.items.pointer || (!isSend && (policies.isShared || !decl.isDataType()))) return true;
    if (!isSend && policies.dropMethod) return false;
    if (isSend && decl.kind == DeclKind::Service) return policies.sharing == Sharing::Sync;
    if (isSend && policies.isShared && policies.sharing != Sharing::Sync) return false;
    if (isSend &&
        (policies.sharing == Sharing::Local || (policies.dropMethod && policies.sharing == Sharing::Inferred)))
        return false;
    for (auto [generic, arg] : llvm::zip(decl.generics, info.args))
        if (!db_[generic].modifiers.isPhantom && !db_[generic].modifiers.isRow && !holds(arg)) return false;
    if (!decl.isDataType() || !visited.insert(info.decl).second) return true;
    // In a `Sync` type of the library, the typefn that computes the type of a field has checked that type.
    bool isVouchedFor = policies.sharing == Sharing::Sync && db_.decls.isLibrary(info.decl);
    for (size_t variant = 0; variant < (decl.kind == DeclKind::Enum ? decl.members.size() : 1); ++variant)
        for (TypeId field : db_.signatures.fieldTypes(db_.signatures.typeOf(info.decl), variant))
            if (!(isVouchedFor && db_[field].hasComputed) && !partsHaveMarker(field, marker, visited, true))
                return false;
    return true;
}

} // namespace jade

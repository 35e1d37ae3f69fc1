// The protocols that the compiler decides, from the parts and the policies of a type.

#include "frontend/db/compiler_db.h"
#include "support/check.h"

namespace jade {

bool CompilerDB::isMarker(DeclId protocol) const {
    return llvm::is_contained({items.copyable, items.send, items.sync, items.integer, items.floating, items.plainEnum,
                               items.sharedObject, items.plain, items.reified, items.forC},
                              protocol);
}

bool CompilerDB::hasMarker(TypeId type, DeclId marker) {
    if (auto known = markers_.find({type, marker}); known != markers_.end()) return known->second;
    JADE_CHECK(isMarker(marker), "the compiler decides only markers");
    const Type& info = types[type];
    bool result = false;
    if (marker == items.copyable || marker == items.send) {
        DenseSet<DeclId> visited;
        result = partsHaveMarker(type, marker, visited, false);
    } else if (marker == items.plain) {
        result = !obstacleToPlain(type, false);
    } else if (info.kind == TypeKind::Param) {
        result = llvm::is_contained(assumedProtocols(type), typeOf(marker));
    } else if (marker == items.forC) {
        result = !obstacleToC(type);
    } else if (marker == items.reified) {
        result = llvm::all_of(info.args, [&](TypeId arg) {
            return !types[arg].hasParams || types[arg].kind == TypeKind::Row || hasMarker(arg, marker);
        });
    } else if (marker == items.sync) {
        auto isSync = [&](TypeId entry) { return hasMarker(entry, marker); };
        result = info.kind == TypeKind::Row
                     ? llvm::all_of(info.args, isSync)
                     : info.kind == TypeKind::Variable || policiesOf(type).sharing == Sharing::Sync;
    } else if (marker == items.plainEnum) {
        auto isPlain = [&](DeclId variant) { return decls_[variant].members.empty(); };
        result = is(type, DeclKind::Enum) && llvm::all_of(decls_[info.decl].members, isPlain) && isCopyable(type);
    } else {
        result = marker == items.integer    ? info.isInteger()
                 : marker == items.floating ? info.isFloat()
                                            : policiesOf(type).isShared;
    }
    return markers_[{type, marker}] = result;
}

TypeId CompilerDB::obstacleToC(TypeId type) {
    const Type& info = types[type];
    if ((info.isScalar() && type != Types::Char) || is(type, items.pointer)) return {};
    if (info.kind == TypeKind::Param) return hasMarker(type, items.forC) ? TypeId() : type;
    const Policies& policies = policiesOf(type);
    bool isInline = (is(type, DeclKind::Struct) || is(type, DeclKind::Newtype)) && !policies.isShared &&
                    !policies.isHeap && !policies.dropMethod;
    if (!isInline || info.decl == items.str || decls_[info.decl].members.empty() || info.isTooLarge()) return type;
    // A struct that holds itself is its own obstacle.
    if (auto [known, isNew] = obstaclesToC_.try_emplace(type, type); !isNew) return known->second;
    TypeId obstacle;
    for (TypeId field : fieldTypes(type))
        if (!obstacle) obstacle = obstacleToC(field);
    return obstaclesToC_[type] = obstacle;
}

/// A declaration is looked into once, with its parameters taken for granted; its arguments are checked at each use.
/// Phantom arguments are left out, which relies on `checkDataType` refusing every field that could hold one.
bool CompilerDB::partsHaveMarker(TypeId type, DeclId marker, DenseSet<DeclId>& visited, bool insideDeclaration) {
    const Type& info = types[type];
    bool isSend = marker == items.send;
    auto holds = [&](TypeId part) { return partsHaveMarker(part, marker, visited, insideDeclaration); };
    switch (info.kind) {
    case TypeKind::Function:
    case TypeKind::Dyn: return !isSend || info.isSend;
    case TypeKind::Param:
        return insideDeclaration || llvm::is_contained(assumedProtocols(type), typeOf(marker)) ||
               (isSend && (hasMarker(type, items.integer) || hasMarker(type, items.floating)));
    case TypeKind::Computed: return !isSend && llvm::all_of(info.args, holds);
    case TypeKind::Nominal: break;
    default: return llvm::all_of(info.args, holds);
    }

    const Decl& decl = decls_[info.decl];
    const Policies& policies = policiesOf(info.decl);
    if (!isSend && policies.hasRecord && decl.isDataType() && meta.givesUpCopying(info.decl)) return false;
    if (info.decl == items.pointer || (!isSend && (policies.isShared || !decl.isDataType()))) return true;
    if (!isSend && policies.dropMethod) return false;
    if (isSend && decl.kind == DeclKind::Service) return policies.sharing == Sharing::Sync;
    if (isSend && policies.isShared && policies.sharing != Sharing::Sync) return false;
    if (isSend &&
        (policies.sharing == Sharing::Local || (policies.dropMethod && policies.sharing == Sharing::Inferred)))
        return false;
    for (auto [generic, arg] : llvm::zip(decl.generics, info.args))
        if (!decls_[generic].modifiers.isPhantom && !decls_[generic].modifiers.isRow && !holds(arg)) return false;
    if (!decl.isDataType() || !visited.insert(info.decl).second) return true;
    // What the library computes for a `Sync` type, its typefn has checked.
    bool isVouchedFor = policies.sharing == Sharing::Sync && isLibrary(info.decl);
    for (size_t variant = 0; variant < (decl.kind == DeclKind::Enum ? decl.members.size() : 1); ++variant)
        for (TypeId field : fieldTypes(typeOf(info.decl), variant))
            if (!(isVouchedFor && types[field].hasComputed) && !partsHaveMarker(field, marker, visited, true))
                return false;
    return true;
}

} // namespace jade

// Decides the marker `Plain`: which types can be copied into and out of an arena. The same search tells which types
// can have a value while compiling.

#include "frontend/db/compiler_db.h"

namespace jade {
namespace {

/// Finds the first part of a type that cannot be copied field by field.
class ObstacleSearch {
public:
    ObstacleSearch(CompilerDB& db, bool mayHoldObjects, bool mayHoldCode = false)
        : db_(db), mayHoldObjects_(mayHoldObjects), mayHoldCode_(mayHoldCode) {}

    /// The fields of a generic type are looked at once, as if its parameters were plain (`insideDeclaration`), and its
    /// arguments are checked at each use.
    TypeId find(TypeId type, bool insideDeclaration) {
        const Type& info = db_[type];
        switch (info.kind) {
        case TypeKind::Function:
        case TypeKind::Dyn: return mayHoldCode_ ? TypeId() : type;
        case TypeKind::Computed:
        case TypeKind::Address:
        case TypeKind::Box: return type;
        case TypeKind::Param: return insideDeclaration || isPlainByBound(type) ? TypeId() : type;
        case TypeKind::Nominal: break;
        default: return findAny(info.args, insideDeclaration);
        }
        if (mayHoldCode_ && db_.blueprints.signatureOfSlot(type)) return {};
        if (isObstacle(type)) return type;
        const Decl& decl = db_[info.decl];
        for (auto [generic, arg] : llvm::zip(ArrayRef(decl.generics).take_back(info.args.size()), info.args))
            if (TypeId part = db_[generic].modifiers.isPhantom ? TypeId() : find(arg, insideDeclaration)) return part;
        if (!visited_.insert(info.decl).second) return {};
        TypeList parts;
        for (DeclId member : decl.members) {
            if (decl.kind == DeclKind::Service) {
                llvm::append_range(parts, db_[db_.signatures.typeOf(member)].args);
                continue;
            }
            for (DeclId field : decl.kind == DeclKind::Enum ? db_[member].members : ArrayRef(member))
                parts.push_back(db_.signatures.typeOf(field));
        }
        return findAny(parts, true);
    }

private:
    TypeId findAny(ArrayRef<TypeId> types, bool insideDeclaration) {
        for (TypeId type : types)
            if (TypeId part = find(type, insideDeclaration)) return part;
        return {};
    }

    bool isPlainByBound(TypeId parameter) {
        return llvm::any_of(db_.signatures.assumedProtocols(parameter), [&](TypeId bound) {
            return llvm::is_contained({db_.items.plain, db_.items.integer, db_.items.floating}, db_[bound].decl);
        });
    }

    bool isObstacle(TypeId type) {
        DeclId decl = db_[type].decl;
        if (!db_[decl].isDataType()) return false;
        const Policies& policies = db_.policies.of(decl);
        return decl == db_.items.pointer || policies.dropMethod || db_.markers.refersToObject(type) ||
               !db_.provides.matching(type, db_.items.resource).empty() ||
               (policies.isShared && (!mayHoldObjects_ || policies.sharing == Sharing::Sync)) ||
               (policies.hasRecord && db_.meta.givesUpCopying(decl));
    }

    CompilerDB& db_;
    bool mayHoldObjects_;
    bool mayHoldCode_;
    DenseSet<DeclId> visited_;
};

} // namespace

TypeId Markers::obstacleToPlain(TypeId type, bool mayHoldObjects) {
    return ObstacleSearch(db_, mayHoldObjects).find(type, false);
}

bool Markers::holdsIdentity(TypeId type) { return bool(ObstacleSearch(db_, false, true).find(type, false)); }

std::string Markers::explainObstacle(TypeId part) {
    const Policies& policies = db_.policies.of(part);
    TypeKind kind = db_[part].kind;
    StringRef reason = kind == TypeKind::Function        ? "is a function"
                       : kind == TypeKind::Dyn           ? "is a `dyn` value"
                       : kind == TypeKind::Param         ? "is a parameter without a `Plain` bound"
                       : kind == TypeKind::Computed      ? "is not known here"
                       : db_.is(part, db_.items.pointer) ? "is an address, and what is there is not copied"
                       : !db_.provides.matching(part, db_.items.resource).empty()
                           ? "is a resource; an arena may only call its methods"
                       : policies.isShared && policies.sharing == Sharing::Sync ? "is a `Sync` object"
                       : policies.dropMethod                                    ? "has a `Drop` method"
                       : policies.isShared    ? "is `Own(Shared)`, and a copy would be another object"
                       : refersToObject(part) ? "refers to an object"
                                              : "is not `Copyable`";
    return fmt::format("`{}` {}", db_.printer.show(part), reason);
}

bool Markers::refersToObject(TypeId type) {
    return db_[type].kind == TypeKind::Nominal && llvm::any_of(db_[db_[type].decl].generics, [&](DeclId generic) {
               return llvm::is_contained(db_.signatures.boundsOf(generic),
                                         db_.signatures.typeOf(db_.items.sharedObject));
           });
}

} // namespace jade

// Finds the structs and newtypes of which no value can exist, since each would have to hold another. An enum or a list
// on the way can end the chain. Such a type has no layout, so nothing may take it apart once it has been reported.

#include "frontend/base/limits.h"
#include "frontend/db/compiler_db.h"

#include <llvm/ADT/SetVector.h>

namespace jade {
namespace {

bool isProduct(const CompilerDB& db, TypeId type) {
    return db[type].kind == TypeKind::Tuple || db[type].kind == TypeKind::Record || db.is(type, DeclKind::Struct) ||
           db.is(type, DeclKind::Newtype);
}

/// Looks into each declaration once, and notes which of its parameters every value holds. At each use of the
/// declaration, it then follows only the arguments for those.
class HolderSearch {
public:
    HolderSearch(CompilerDB& db, DeclId target) : db_(db), target_(target) {}

    bool findsTargetIn(DeclId decl) {
        if (!entered_.insert(decl).second) return false;
        return llvm::any_of(db_[decl].members,
                            [&](DeclId field) { return findsTargetIn(db_.signatures.typeOf(field)); });
    }

private:
    bool findsTargetIn(TypeId type) {
        const Type& info = db_[type];
        if (info.kind == TypeKind::Param) heldParameters_.insert(info.decl);
        if (!isProduct(db_, type)) return false;
        if (info.kind != TypeKind::Nominal)
            return llvm::any_of(info.args, [&](TypeId part) { return findsTargetIn(part); });
        if (info.decl == target_ || findsTargetIn(info.decl)) return true;
        for (auto [generic, arg] : llvm::zip(db_[info.decl].generics, info.args))
            if (heldParameters_.contains(generic) && findsTargetIn(arg)) return true;
        return false;
    }

    CompilerDB& db_;
    DeclId target_;
    DenseSet<DeclId> entered_;
    DenseSet<DeclId> heldParameters_;
};

} // namespace

bool Signatures::holdsItself(DeclId type) { return HolderSearch(db_, type).findsTargetIn(type); }

/// `holdsItself` cannot see through a field whose type a typefn computes from the type arguments. So a struct that has
/// such a field is followed for each set of arguments.
bool Signatures::reportIfEndless(TypeId type) {
    const Type& info = db_[type];
    if (info.args.empty() || info.kind != TypeKind::Nominal || info.hasParams || info.hasVariables ||
        !isProduct(db_, type) || db_.decls.isLibrary(info.decl) ||
        llvm::none_of(db_[info.decl].members, [&](DeclId field) { return db_[typeOf(field)].hasComputed; }))
        return false;

    llvm::SetVector<TypeId> path;
    auto findEndless = [&](this auto& self, TypeId part) -> TypeId {
        if (!isProduct(db_, part) || finiteTypes_.contains(part)) return {};
        if (db_[part].isTooLarge() || path.size() > limits::Nesting) return type;
        if (!path.insert(part)) return part;
        for (TypeId field : uncheckedFieldTypes(part))
            if (TypeId endless = self(field)) return endless;
        path.pop_back();
        finiteTypes_.insert(part);
        return {};
    };
    TypeId endless = findEndless(type);
    if (!endless) return false;

    // A type without arguments on the cycle is at fault by itself; a generic one is so only for some arguments.
    auto cycle = llvm::make_range(llvm::find(path, endless), path.end());
    const auto* plain = llvm::find_if(cycle, [&](TypeId part) { return db_[part].decl && db_[part].args.empty(); });
    TypeId blamed = plain != cycle.end() ? *plain : type;
    db_.report(Diag::EndlessType, db_[db_[blamed].decl].range, db_[db_[blamed].decl].name)
        .note("a typefn computes the fields of `{}`; see `jadec explain E0306`", db_.printer.show(type))
        .fix("hold it in an `Option`, a list or an enum, which can end the chain");
    return true;
}

} // namespace jade

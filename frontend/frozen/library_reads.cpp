// Decides whether a program would have changed an answer that the library image holds.

#include "frontend/frozen/library_reads.h"

#include "frontend/db/compiler_db.h"

namespace jade {
namespace {

/// Whether no type made of the library's declarations alone can match this one.
bool needsProgramType(const CompilerDB& db, TypeId type) {
    const Type& info = db[type];
    if (info.kind == TypeKind::Param || info.kind == TypeKind::Computed) return false;
    if (info.hasError || (info.decl && !db.decls.isLibrary(info.decl))) return true;
    return llvm::any_of(info.args, [&](TypeId arg) { return needsProgramType(db, arg); });
}

} // namespace

bool LibraryReads::missesProvide(CompilerDB& db, DeclId first) const {
    for (DeclId provide = first; provide.index < db.decls.size() && !searches_.empty(); ++provide.index) {
        if (db[provide].kind != DeclKind::Provide || db[provide].modifiers.isBroken) continue;
        TypeId interface = db.signatures.interfaceOf(provide);
        TypeId subject = db.signatures.typeOf(provide);
        if (!interface || needsProgramType(db, subject)) continue;

        auto searched = searches_.find(db[interface].decl);
        if (searched == searches_.end()) continue;
        const Type& head = db[subject];
        if (head.kind == TypeKind::Param || searched->second.contains({head.kind, head.decl})) return true;
    }
    return false;
}

} // namespace jade

// Which thrown types a `Throw[dyn Error]` covers. See any_error.h.

#include "frontend/check/any_error.h"

namespace jade {
namespace {

/// The first protocol that `error` lacks to be held by the any-error type `target`. Absent if it lacks none.
TypeId missingBoundFor(CompilerDB& db, Solver& solver, TypeId error, TypeId target) {
    TypeList bounds{db[target].args[0], db.signatures.typeOf(db.items.copyable)};
    if (db[target].isSend) bounds.push_back(db.signatures.typeOf(db.items.send));
    error = solver.withDefaultLiterals(error);
    for (TypeId bound : bounds)
        if (solver.solveOpaquely(error, bound) == Verdict::No) return bound;
    return {};
}

} // namespace

bool isAnyError(CompilerDB& db, TypeId type) {
    return db[type].kind == TypeKind::Dyn && db.is(db[type].args[0], LibraryItem::ErrorProtocol);
}

bool throwsAnyError(CompilerDB& db, TypeId entry) {
    return db[entry].kind == TypeKind::Throw && isAnyError(db, db[entry].args[0]);
}

bool fitsAnyError(CompilerDB& db, Solver& solver, TypeId error, TypeId target) {
    return !missingBoundFor(db, solver, error, target);
}

bool coversEntry(CompilerDB& db, Solver& solver, TypeId wide, TypeId narrow) {
    return db[narrow].kind == TypeKind::Throw && throwsAnyError(db, wide) &&
           fitsAnyError(db, solver, db[narrow].args[0], db[wide].args[0]);
}

void explainUnfitError(CompilerDB& db, Solver& solver, Diagnostic& diagnostic, TypeId error, TypeId target) {
    TypeId missing = missingBoundFor(db, solver, error, target);
    if (!missing) return;
    std::string name = solver.show(error);
    if (missing != db[target].args[0]) {
        diagnostic.note("a `{}` cannot hold a `{}`, which is not `{}`", solver.show(target), name,
                        solver.show(missing));
        return;
    }
    diagnostic.note("`dyn Error` stands only for types that provide `Error`, and `{}` does not", name);
    if (db[solver.shallow(error)].kind == TypeKind::Param)
        diagnostic.fix("add the bound `{}: Error`", name);
    else
        diagnostic.fix("write `provide Error for {} {{}}`, which also needs `Display`", name);
}

TypeId widestThrowIn(CompilerDB& db, ArrayRef<TypeId> row) {
    TypeId widest;
    for (TypeId entry : row)
        if (throwsAnyError(db, entry) && (!widest || !db[db[entry].args[0]].isSend)) widest = entry;
    return widest;
}

TypeList declaredEntriesOf(CompilerDB& db, DeclId method) {
    DeclId provide = db[method].parent;
    TypeId interface = db.signatures.interfaceOf(provide);
    TypeList entries;
    DeclId requirement = db.decls.memberNamed(db[interface].decl, db[method].name);
    if (!requirement || db[db.signatures.typeOf(requirement)].kind != TypeKind::Function) return entries;

    TypeList args = db.types.withSubject(db.signatures.typeOf(provide), interface);
    llvm::append_range(args, llvm::drop_begin(db.signatures.ownArguments(method), db[provide].generics.size()));
    for (TypeId entry : db[db[db.signatures.typeOf(requirement)].row()].args)
        llvm::append_range(entries, db[db.types.row(db.types.substitute(entry, args))].args);
    return entries;
}

SmallVector<ErrorConversion> errorConversionsOf(CompilerDB& db, DeclId method) {
    SmallVector<ErrorConversion> conversions;
    if (db[method].kind != DeclKind::Function || db[db[method].parent].kind != DeclKind::Provide) return conversions;
    const Type& signature = db[db.signatures.typeOf(method)];
    TypeId interface = db.signatures.interfaceOf(db[method].parent);
    if (!interface || db[interface].hasError || signature.hasError || signature.row() == Types::EmptyRow)
        return conversions;

    TypeList declared = declaredEntriesOf(db, method);
    TypeId widest = widestThrowIn(db, declared);
    for (TypeId entry : db[signature.row()].args)
        if (widest && db[entry].kind == TypeKind::Throw && !llvm::is_contained(declared, entry))
            conversions.push_back({db[entry].args[0], db[widest].args[0]});
    return conversions;
}

} // namespace jade

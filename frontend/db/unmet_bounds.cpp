// The error for a bound that a type does not meet: why, and what to do about it.

#include "frontend/db/solver.h"

namespace jade {

std::string Solver::showBound(TypeId bound) {
    return db_[resolve(bound)].hasVariables ? db_[db_[bound].decl].name.str() : show(bound);
}

void Solver::reportUnmet(const Obligation& obligation) {
    defaultLiterals(obligation.type);
    TypeId type = real(obligation.type);
    TypeId bound = real(obligation.bound);

    Diagnostic& error =
        db_.report(Diag::UnmetBound, obligation.range, show(type),
                   db_.is(bound, DeclKind::Tag)            ? "is no case of"
                   : db_.markers.isMarker(db_[bound].decl) ? "is not"
                   : db_.markers.isPredicate(bound) ? (db_[bound].number != 0 ? "must not satisfy" : "does not satisfy")
                                                    : "does not provide",
                   showBound(bound));
    if (obligation.generic && db_[obligation.generic].node) {
        const Decl& generic = db_[obligation.generic];
        StringRef owner = db_[generic.parent].name;
        if (!db_.decls.isLibrary(obligation.generic))
            error.label(generic.range, "required by this parameter");
        else if (!owner.empty())
            error.note("`{}` requires it of its `{}`", owner, generic.name);
        if (db_.is(bound, db_.items.copyable) && !db_.decls.isLibrary(obligation.generic))
            error.fix("if it is never copied, declare it as `{}: ?Copyable`", generic.name);
    }
    explain(error, type, bound);
}

/// Finds the innermost part that is to blame, and says what to do about that.
void Solver::explain(Diagnostic& error, TypeId type, TypeId bound) {
    DeclId interface = db_[bound].decl;
    if (DeclId marker = db_.markers.isMarker(interface) ? DeclId() : missingMarker(type, bound)) {
        error.note("`{}` requires `{}`, and `{}` itself is not", db_[interface].name, db_[marker].name, show(type));
        return;
    }
    if (explainIterator(error, type, bound)) return;
    for (DeclId provide : db_.provides.matching(type, interface)) {
        Instance instance{provide, freshArguments(provide, {})};
        if (db_[db_.signatures.typeOf(provide)].kind == TypeKind::Param ||
            !unify(db_.types.substitute(db_.signatures.typeOf(provide), instance.args), type))
            continue;
        for (const Obligation& inner : obligationsOf(instance, {})) {
            if (error.notes.size() > 3 || solve(inner.type, inner.bound) != Verdict::No) continue;
            error.note("that needs `{}` to provide `{}`", show(inner.type), show(inner.bound));
            return explain(error, resolve(inner.type), resolve(inner.bound));
        }
    }
    const Type& info = db_[type];
    if (interface == db_.items.reified) {
        while (db_[type].kind != TypeKind::Param)
            type = *llvm::find_if(db_[type].args, [&](TypeId arg) { return !db_.markers.has(arg, interface); });
        error.note("a type parameter is known at run time only if it says so")
            .fix("declare it as `reified {}`", show(type));
    } else if (interface == db_.items.plain && info.kind != TypeKind::Param)
        error.note("{}", db_.markers.explainObstacle(db_.markers.obstacleToPlain(type, false)));
    else if (info.kind == TypeKind::Param && interface == db_.items.copyable)
        error.note("`{}` is declared `?Copyable`", show(type));
    else if (info.kind == TypeKind::Param)
        error.fix("add the bound: `{}: {}`", show(type), showBound(bound));
    else if (interface == db_.items.copyable)
        error.note("a value with a `Drop` method or `!Copyable` moves and is never copied, nor is one that holds it");
    else if (info.kind == TypeKind::Row)
        error.note(
            "another task may use only services that are declared `:> Share(Sync)`, and must catch its own errors");
    else if (interface == db_.items.send)
        error
            .note("a shared object is `Send` only if declared `:> Share(Sync)`, and a function, `dyn` or `Drop` value "
                  "only with `:> Share(Send)`")
            .fix("keep changing state in a `Mutex`");
    else if (interface == db_.items.sharedObject)
        error.note("only types declared `:> Own(Shared)` are");
    else if (info.kind == TypeKind::Nominal && db_[interface].isInterface() && !db_.markers.isMarker(interface) &&
             !db_.decls.isLibrary(info.decl))
        explainMissing(error, type, bound);
    else if (type == Types::Unit)
        error.note("a function without `->` in its signature gives `()`");
    else if (db_.is(type, db_.items.option) || db_.is(type, db_.items.result))
        error.fix("to use what it may hold, take that out with `match`, `if val`, `?` or `unwrapOr`");
}

void Solver::explainMissing(Diagnostic& error, TypeId type, TypeId bound) {
    auto isConditional = [&](DeclId provide) {
        TypeId subject = db_.signatures.typeOf(provide);
        return llvm::any_of(db_.signatures.assumedProtocols(subject),
                            [&](TypeId required) { return db_.markers.isPredicate(required); });
    };
    if (llvm::any_of(db_.provides.matching(type, db_[bound].decl), isConditional)) {
        const auto* lacking =
            llvm::find_if(db_[type].args, [&](TypeId arg) { return solve(arg, bound) == Verdict::No; });
        if (lacking != db_[type].args.end() && db_.policies.of(type).hasRecord)
            error.note("to be derived, it needs `{}` to provide it", show(*lacking));
        else
            error.fix("derive it: write `:> Derive([{}])` after the type", showBound(bound));
    }
    error.fix("write `provide {} for {} {{ ... }}`", showBound(bound), show(type));
}

} // namespace jade

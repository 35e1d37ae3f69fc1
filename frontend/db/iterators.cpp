// What the solver knows of `Iterator[T, R]` beyond other protocols.
//
// `R` says only what `next` may use. So an iterator also meets a bound whose row has more entries than its own, or
// names once what its own has twice, as `{Console, Console}` for a source and a callback that both print.

#include "frontend/db/solver.h"

namespace jade {

TypeId Solver::iteratorOf(TypeId type) {
    if (unknown(type) || db_[resolve(type)].hasError || shallow(type) == Types::Never) return {};
    Snapshot before = snapshot();
    DeclId protocol = db_.items.iterator;
    TypeId bound = db_.types.substitute(db_.signatures.typeOf(protocol), freshArguments(protocol, {}, {type}));
    bool isProvided = solveOpaquely(type, bound) != Verdict::No;
    defaultLiterals(bound);
    bound = resolve(bound);
    rollBack(before);
    return isProvided && !db_[bound].hasVariables ? bound : TypeId();
}

bool Solver::isLazyIterator(TypeId type) {
    const Type& info = db_[shallow(type)];
    return info.kind == TypeKind::Nominal && db_[db_[info.decl].module].name.starts_with("jdl::iterators") &&
           db_.decls.isLibrary(info.decl);
}

/// Whether each entry of the row `used` is one of `allowed`. If that is open, it takes the entries that are left.
bool Solver::coversRow(TypeId allowed, TypeId used) {
    TypeList named;
    TypeId open;
    for (TypeId entry : db_[db_.types.row(resolve(allowed))].args) {
        if (unknown(entry))
            open = entry;
        else
            named.push_back(entry);
    }
    TypeList left;
    for (TypeId entry : db_[db_.types.row(resolve(used))].args) {
        bool isNamed = llvm::is_contained(named, entry) ||
                       llvm::any_of(named, [&](TypeId other) { return unifyOpaquely(other, entry); });
        if (!isNamed) left.push_back(entry);
    }
    return open ? unifyOpaquely(open, db_.types.row(left)) : left.empty();
}

Verdict Solver::solveByNarrowerIterator(TypeId type, TypeId bound, Instance* provide) {
    TypeId allowed = db_.types.row(db_[bound].args[1]);
    ArrayRef<TypeId> entries = db_[allowed].args;
    // The table of a `dyn` value has its functions for one row only.
    if (entries.empty() || (entries.size() == 1 && unknown(entries[0])) || db_[type].kind == TypeKind::Dyn)
        return Verdict::No;

    Snapshot before = snapshot();
    TypeId used = fresh(Unknown::Row, {});
    Instance chosen;
    Verdict verdict =
        solveOpaquely(type, db_.types.nominal(db_.items.iterator, {db_[bound].args[0], db_.types.row(used)}), &chosen);
    bool isRowKnown =
        llvm::none_of(db_[db_.types.row(resolve(used))].args, [&](TypeId entry) { return unknown(entry); });
    if (verdict != Verdict::No && isRowKnown && coversRow(allowed, used)) {
        if (provide) *provide = chosen;
        return verdict;
    }
    rollBack(before);
    return verdict == Verdict::Unknown && !isRowKnown ? Verdict::Unknown : Verdict::No;
}

/// Explains a missed `Iterator` bound, or any bound that an iterator misses. False if it has nothing to say.
bool Solver::explainIterator(Diagnostic& error, TypeId type, TypeId bound) {
    TypeId actual = iteratorOf(type);
    if (!db_.is(bound, db_.items.iterator)) {
        if (!actual || !isLazyIterator(type) || db_.markers.isMarker(db_[bound].decl)) return false;
        error.note("it is an iterator of `{}`", show(db_[actual].args[0])).fix("collect its items with `.toList()`");
        return true;
    }
    if (!actual) {
        if (!mayProvide(type, db_.items.iterable)) return false;
        error.fix("call its `iter()`");
        return true;
    }
    if (!couldUnify(db_[actual].args[0], db_[bound].args[0]))
        error.note("its items are of type `{}`, not `{}`", show(db_[actual].args[0]), show(db_[bound].args[0]));
    else
        error.note("its `next` has the row `{}`", show(db_[actual].args[1]))
            .fix("allow that row, as in `{}`, or take any: `row R` and `Iterator[{}, R]`", show(actual),
                 show(db_[actual].args[0]));
    return true;
}

} // namespace jade

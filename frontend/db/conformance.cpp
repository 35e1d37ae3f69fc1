// Decides whether a type meets a bound: by a marker, a typefn, the bounds of a type parameter, or a provide.

#include "frontend/base/limits.h"
#include "frontend/db/boundaries.h"
#include "frontend/db/solver.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade {
namespace {

/// Whether a resolved type is a row such as `{Q, R}` or `{Console, R}`, with an unknown row beside other entries.
bool isOpenUnion(const CompilerDB& db, TypeId type) {
    const Type& row = db[type];
    return row.kind == TypeKind::Row && row.args.size() > 1 &&
           llvm::any_of(row.args, [&](TypeId entry) { return db[entry].kind == TypeKind::Variable; });
}

} // namespace

SmallVector<Obligation> Solver::obligationsOf(const Instance& instance, SourceRange range) {
    SmallVector<Obligation> obligations;
    for (auto [generic, arg] : llvm::zip(db_[instance.decl].generics, instance.args))
        for (TypeId bound : db_.signatures.boundsOf(generic))
            obligations.push_back({arg, db_.types.substitute(bound, instance.args), range, generic});
    return obligations;
}

Verdict Solver::solve(TypeId type, TypeId bound, Instance* provide) {
    Verdict verdict = solveOpaquely(type, bound, provide);
    if (verdict != Verdict::No || realArguments.empty()) return verdict;
    return solveOpaquely(real(type), real(bound), provide);
}

bool Solver::mayProvide(TypeId type, DeclId protocol) {
    Snapshot before = snapshot();
    TypeId bound = db_.types.substitute(db_.signatures.typeOf(protocol), freshArguments(protocol, {}, {type}));
    Verdict verdict = solveOpaquely(type, bound);
    rollBack(before);
    return verdict != Verdict::No;
}

/// Code with the bound `T: P` may rely on the markers that `P` requires. What a `dyn P` holds has them all, and that is
/// enough for `Send` and `Sync`; the others speak of the representation of the `dyn` value itself.
DeclId Solver::missingMarker(TypeId type, TypeId protocol) {
    if (db_[type].kind != TypeKind::Dyn && type != Types::Never) return {};
    for (TypeId required : db_.signatures.withRequirements(protocol, type)) {
        DeclId marker = db_[required].decl;
        if (db_.markers.isMarker(marker) && marker != db_.items.send && marker != db_.items.sync &&
            !db_.markers.has(type, marker))
            return marker;
    }
    return {};
}

Verdict Solver::solveOpaquely(TypeId type, TypeId bound, Instance* provide) {
    type = resolve(type);
    bound = resolve(bound);
    const Type& info = db_[type];
    if (info.hasError || db_[bound].hasError) {
        unifyOpaquely(bound, Types::Error);
        return Verdict::Yes;
    }
    DeclId interface = db_[bound].decl;
    if (db_.markers.isMarker(interface)) return solveMarker(type, interface);
    if (db_.markers.isPredicate(bound)) return solvePredicate(type, bound);
    if (info.kind == TypeKind::Variable) return Verdict::Unknown;
    if (info.kind == TypeKind::TagCase) return db_[info.decl].parent == interface ? Verdict::Yes : Verdict::No;

    if (missingMarker(type, bound)) return Verdict::No;

    TypeList assumed = db_.signatures.assumedProtocols(type);
    if (llvm::is_contained(assumed, bound) || llvm::is_contained(assumed, Types::Error)) return Verdict::Yes;
    llvm::erase_if(assumed, [&](TypeId protocol) { return !db_.is(protocol, interface); });
    if (assumed.size() == 1 && unifyOpaquely(assumed[0], bound)) return Verdict::Yes;
    if (assumed.size() > 1 && db_[bound].hasVariables) return Verdict::Unknown;
    // No value of this type exists, so no method can be called on one.
    if (type == Types::Never &&
        llvm::all_of(db_[interface].members, [&](DeclId member) { return db_.decls.hasSelf(member); }))
        return Verdict::Yes;

    auto search = [&] {
        Verdict found = solveByProvide(type, bound, provide);
        return found == Verdict::No && interface == db_.items.iterator ? solveByNarrowerIterator(type, bound, provide)
                                                                       : found;
    };
    bool isSettled = !info.hasVariables && !db_[bound].hasVariables;
    if (isSettled && provide) return search();
    // While the question is open its answer is no, so that a provide cannot rest on itself.
    if (auto [known, isNew] = verdicts_.try_emplace({type, bound}, Verdict::No); !isNew) return known->second;
    Verdict verdict = search();
    // An answer about unknowns holds only until they are learnt.
    if (isSettled)
        verdicts_[{type, bound}] = verdict;
    else
        verdicts_.erase({type, bound});
    return verdict;
}

Verdict Solver::solveMarker(TypeId type, DeclId marker) {
    bool looksInside = llvm::is_contained(
        {db_.items.copyable, db_.items.send, db_.items.sync, db_.items.plain, db_.items.reified}, marker);
    if (const Variable* variable = unknown(type))
        return looksInside && (variable->kind == Unknown::Integer || variable->kind == Unknown::Float)
                   ? Verdict::Yes
                   : Verdict::Unknown;
    if (!db_.markers.has(type, marker)) return Verdict::No;
    return looksInside && db_[type].hasVariables ? Verdict::Unknown : Verdict::Yes;
}

/// A typefn is asked only about types that have a meta record, so that others never wait for the interpreter.
Verdict Solver::solvePredicate(TypeId type, TypeId bound) {
    const Type& info = db_[type];
    if (const Variable* variable = unknown(type))
        return variable->kind == Unknown::Any || db_[bound].number != 0 ? Verdict::Unknown : Verdict::No;
    if (info.kind == TypeKind::Param)
        return llvm::is_contained(db_.signatures.assumedProtocols(type), bound) ? Verdict::Yes : Verdict::No;
    bool isNegated = db_[bound].number != 0;
    if (!db_.policies.of(type).hasRecord && info.kind != TypeKind::Record)
        return isNegated ? Verdict::Yes : Verdict::No;
    if (db_[bound].hasVariables) return Verdict::Unknown;
    // Each unknown is replaced by the error type, which provides everything.
    std::optional<bool> holds = db_.meta.holds(bound, withoutUnknowns(type));
    if (!holds) return afterFailure_;
    if (*holds && info.hasVariables) return Verdict::Unknown;
    return *holds != isNegated ? Verdict::Yes : Verdict::No;
}

SmallVector<DeclId> Solver::providesInSight(TypeId type, TypeId bound) {
    SmallVector<DeclId> provides = db_.provides.matching(type, db_[bound].decl);
    if (seesAllProvides_) return provides;
    bool isSettled = !db_[type].hasVariables && !db_[bound].hasVariables;
    SmallVector<DeclId> lastResorts;
    llvm::erase_if(provides, [&](DeclId provide) {
        Boundaries::Sight sight = db_.boundaries().sightOf(provide, type, bound, scope_, isSpecialised());
        if (sight != Boundaries::Sight::LastResort) return sight == Boundaries::Sight::Hidden;
        if (!isSettled) lastResorts.push_back(provide);
        return !isSettled;
    });
    auto mayApply = [&](DeclId provide) { return attempt(provide, type, bound) != Verdict::No; };
    return lastResorts.empty() || llvm::any_of(provides, mayApply) ? provides : lastResorts;
}

bool Solver::awaitsTypeOfPackage(TypeId type, TypeId bound) {
    type = resolve(type);
    bound = resolve(bound);
    if (unknown(type) || !db_[bound].decl || (!db_[type].hasVariables && !db_[bound].hasVariables)) return false;
    Boundaries& boundaries = db_.boundaries();
    return llvm::any_of(db_.provides.matching(type, db_[bound].decl), [&](DeclId provide) {
        return boundaries.sightOf(provide, type, bound, scope_, isSpecialised()) != Boundaries::Sight::Visible &&
               boundaries.anchorOf(provide) != Boundaries::Anchor::None && attempt(provide, type, bound) != Verdict::No;
    });
}

Verdict Solver::solveByProvide(TypeId type, TypeId bound, Instance* chosen) {
    llvm::SaveAndRestore depth(depth_, depth_ + 1);
    if (depth_ > 2 * limits::TypeDepth || db_[type].isTooLarge()) return Verdict::No;
    SmallVector<DeclId> candidates = providesInSight(type, bound);
    // Provides for any type seldom apply. Ruling them out first spares trying the likely one twice.
    auto cannotApply = [&](DeclId provide) { return attempt(provide, type, bound) == Verdict::No; };
    llvm::erase_if(candidates, [&](DeclId provide) {
        return db_[db_.signatures.typeOf(provide)].kind == TypeKind::Param && cannotApply(provide);
    });
    if (candidates.size() > 1) llvm::erase_if(candidates, cannotApply);
    if (candidates.size() > 1)
        llvm::erase_if(candidates, [&](DeclId provide) { return db_.provides.isFallback(provide); });
    if (candidates.empty()) return Verdict::No;
    if (candidates.size() > 1 && (db_[type].hasVariables || db_[bound].hasVariables)) return Verdict::Unknown;

    Snapshot before = snapshot();
    Instance provide{candidates[0]};
    Verdict verdict = apply(provide, type, bound);
    if (verdict == Verdict::No)
        rollBack(before);
    else if (chosen)
        *chosen = provide;
    return verdict;
}

Verdict Solver::apply(Instance& provide, TypeId type, TypeId bound) {
    provide.args = freshArguments(provide.decl, {});
    if (!unifyOpaquely(db_.types.substitute(db_.signatures.typeOf(provide.decl), provide.args), type))
        return Verdict::No;
    if (!bound) return solveAll(provide);

    TypeId offered = db_.types.substitute(db_.signatures.interfaceOf(provide.decl), provide.args);
    if (db_[offered].decl == db_[bound].decl &&
        llvm::any_of(db_[offered].args, [&](TypeId arg) { return isOpenUnion(db_, arg); }))
        return applyWithUnions(provide, offered, bound);
    return unifyOpaquely(offered, bound) ? solveAll(provide) : Verdict::No;
}

/// In `provide[row Q, row R, S: Source[Q]] Source[{Q, R}] for Mapped[S, R]`, only the bound of `S` can tell `Q`: a
/// union cannot be taken apart. So the unions among the interface's arguments are matched after the bounds.
Verdict Solver::applyWithUnions(const Instance& provide, TypeId offered, TypeId bound) {
    SmallVector<std::pair<TypeId, TypeId>> unions;
    for (auto [own, wanted] : llvm::zip(db_[offered].args, db_[bound].args)) {
        if (isOpenUnion(db_, own))
            unions.emplace_back(own, wanted);
        else if (!unifyOpaquely(own, wanted))
            return Verdict::No;
    }
    Verdict verdict = solveAll(provide);
    if (verdict == Verdict::No) return verdict;

    bool hasTaughtRows = false;
    for (auto [own, wanted] : unions) {
        bool waitsForBounds = verdict == Verdict::Unknown && isOpenUnion(db_, resolve(own));
        if (waitsForBounds && db_[resolve(wanted)].hasVariables) continue;
        if (!unifyOpaquely(own, wanted)) return Verdict::No;
        hasTaughtRows |= waitsForBounds;
    }
    return hasTaughtRows ? solveAll(provide) : verdict;
}

Verdict Solver::solveAll(const Instance& instance) {
    SmallVector<Obligation> open = obligationsOf(instance, {});
    // One bound can determine the type that an earlier one speaks of. A bound is tried again only if more is known of
    // it, or each level of nested provides would double the time.
    for (size_t before = SIZE_MAX; open.size() < before;) {
        bool isFirstRound = before == SIZE_MAX;
        before = open.size();
        SmallVector<Obligation> undecided;
        for (Obligation obligation : open) {
            bool isNew = isFirstRound || resolve(obligation.type) != obligation.type ||
                         resolve(obligation.bound) != obligation.bound;
            Verdict verdict = isNew ? solveOpaquely(obligation.type, obligation.bound) : Verdict::Unknown;
            if (verdict == Verdict::No) return verdict;
            if (verdict == Verdict::Unknown)
                undecided.push_back({.type = resolve(obligation.type), .bound = resolve(obligation.bound)});
        }
        open = undecided;
    }
    return open.empty() ? Verdict::Yes : Verdict::Unknown;
}

Verdict Solver::attempt(DeclId provide, TypeId type, TypeId bound) {
    Snapshot before = snapshot();
    Instance instance{provide};
    Verdict verdict = apply(instance, type, bound);
    rollBack(before);
    return verdict;
}

bool Solver::overlap(DeclId first, DeclId second) {
    llvm::SaveAndRestore afterFailure(afterFailure_, Verdict::No);
    llvm::SaveAndRestore seesAll(seesAllProvides_, true);
    Snapshot before = snapshot();
    Instance one{first, freshArguments(first, {})};
    Instance other{second};
    TypeId interface = db_.signatures.interfaceOf(first);
    bool isSameInterface = interface && db_.signatures.interfaceOf(second) &&
                           db_[interface].decl == db_[db_.signatures.interfaceOf(second)].decl;
    bool overlaps = apply(other, db_.types.substitute(db_.signatures.typeOf(first), one.args),
                          isSameInterface ? db_.types.substitute(interface, one.args) : TypeId()) != Verdict::No &&
                    solveAll(one) != Verdict::No;
    if (overlaps) {
        // No type has two of the markers `Integer`, `Float`, `PlainEnum` and `SharedObject`. And no number meets a
        // typefn bound, since numbers have no meta record.
        DenseMap<TypeId, DeclId> families;
        SmallVector<Obligation> obligations = obligationsOf(one, {});
        obligations.append(obligationsOf(other, {}));
        for (const Obligation& obligation : obligations) {
            DeclId marker = db_[obligation.bound].decl;
            if (marker == db_.items.integer || marker == db_.items.floating)
                overlaps &= llvm::none_of(obligations, [&](const Obligation& rival) {
                    return db_.markers.isPredicate(rival.bound) && db_[rival.bound].number == 0 &&
                           resolve(rival.type) == resolve(obligation.type);
                });
            if (!llvm::is_contained(
                    {db_.items.integer, db_.items.floating, db_.items.plainEnum, db_.items.sharedObject}, marker))
                continue;
            overlaps &= families.try_emplace(resolve(obligation.type), marker).first->second == marker;
        }
    }
    rollBack(before);
    return overlaps;
}

} // namespace jade

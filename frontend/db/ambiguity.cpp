// The error for an entry of a row, such as `Throw[E]`, whose unknowns could be settled in more than one way.

#include "frontend/db/solver.h"
#include "support/check.h"

namespace jade {
namespace {

/// The first unknown in `pattern`, and the part of `candidate` that stands in its place.
std::pair<TypeId, TypeId> firstUnknown(const Types& types, TypeId pattern, TypeId candidate) {
    const Type& info = types[pattern];
    if (info.kind == TypeKind::Variable) return {pattern, candidate};
    bool isAlike = info.kind == types[candidate].kind && info.args.size() == types[candidate].args.size();
    for (auto [position, arg] : llvm::enumerate(info.args))
        if (types[arg].hasVariables) return firstUnknown(types, arg, isAlike ? types[candidate].args[position] : arg);
    return {};
}

} // namespace

void Solver::reportAmbiguity(const Ambiguity& ambiguity, SourceRange range) {
    JADE_CHECK(ambiguity.candidates.size() > 1, "an ambiguity has several candidates");
    TypeList candidates = resolveAll(ambiguity.candidates);
    llvm::sort(candidates, [&](TypeId a, TypeId b) { return show(a) < show(b); });

    // Where the entry is fully known, the unknowns are in the candidates, as in `{Throw[A], Throw[B]}`.
    bool isEntryOpen = db_[ambiguity.entry].hasVariables;
    auto [variable, example] = isEntryOpen ? firstUnknown(db_.types, ambiguity.entry, candidates[0])
                                           : firstUnknown(db_.types, candidates[0], ambiguity.entry);
    DeclId generic = variable ? variables_[db_[variable].number].generic : DeclId();
    StringRef owner = generic ? db_[db_[generic].parent].name : "";
    std::string choices = joined(candidates, " or ", [&](TypeId candidate) {
        bool showsPart = generic && isEntryOpen;
        return fmt::format("`{}`",
                           show(showsPart ? firstUnknown(db_.types, ambiguity.entry, candidate).second : candidate));
    });
    std::string subject = !isEntryOpen ? fmt::format("the entry that is meant for `{}`", show(ambiguity.entry))
                          : generic    ? fmt::format("`{}`", db_[generic].name)
                                       : fmt::format("the entry `{}`", db_.show(ambiguity.entry));
    Diagnostic& error = db_.report(Diag::AmbiguousEntry, range, subject, choices)
                            .note("the entries of a row have no order, so none of them comes first");
    if (owner.empty()) {
        error.fix("give the value its type first: `val name: Type = ...`");
    } else {
        DeclId outer = db_[db_[generic].parent].parent;
        size_t inherited = db_[outer].generics.size() + size_t(db_[db_[generic].parent].isInterface());
        error.fix("name `{}` in brackets: `{}[{}{}]`", db_[generic].name, owner,
                  db_[generic].index > inherited ? "..., " : "", show(example));
    }
    unify(ambiguity.entry, Types::Error);
    for (TypeId candidate : candidates) unify(candidate, Types::Error);
}

} // namespace jade

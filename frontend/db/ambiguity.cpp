// The error for an entry of a row, such as `Throw[E]`, whose unknowns could be settled in more than one way.

#include "frontend/db/solver.h"
#include "support/check.h"

namespace jade {
namespace {

/// An unknown, and the type that stands in its place in another type.
struct Choice {
    TypeId unknown;
    TypeId value;
};

void addChoices(const Types& types, TypeId pattern, TypeId candidate, SmallVector<Choice>& choices) {
    const Type& info = types[pattern];
    if (info.kind == TypeKind::Variable) return choices.push_back({pattern, candidate});
    bool isAlike = info.kind == types[candidate].kind && info.args.size() == types[candidate].args.size();
    for (auto [position, arg] : llvm::enumerate(info.args))
        if (types[arg].hasVariables) addChoices(types, arg, isAlike ? types[candidate].args[position] : arg, choices);
}

/// One for each unknown in `pattern`, in their order.
SmallVector<Choice> choicesOf(const Types& types, TypeId pattern, TypeId candidate) {
    SmallVector<Choice> choices;
    addChoices(types, pattern, candidate, choices);
    return choices;
}

/// The position of the first unknown in `pattern` for which two candidates differ, or else 0.
size_t firstDisputed(const Types& types, TypeId pattern, TypeId one, TypeId other) {
    for (auto [position, a, b] : llvm::enumerate(choicesOf(types, pattern, one), choicesOf(types, pattern, other)))
        if (a.value != b.value) return position;
    return 0;
}

} // namespace

void Solver::reportAmbiguity(const Ambiguity& ambiguity, SourceRange range) {
    JADE_CHECK(ambiguity.candidates.size() > 1, "an ambiguity has several candidates");
    TypeList candidates = resolveAll(ambiguity.candidates);
    llvm::sort(candidates, [&](TypeId a, TypeId b) { return show(a) < show(b); });

    // Where the entry is fully known, the unknowns are in the candidates, as in `{Throw[A], Throw[B]}`.
    bool isEntryOpen = db_[ambiguity.entry].hasVariables;
    size_t disputed = firstDisputed(db_.types, ambiguity.entry, candidates[0], candidates[1]);
    SmallVector<Choice> ofFirst = isEntryOpen ? choicesOf(db_.types, ambiguity.entry, candidates[0])
                                              : choicesOf(db_.types, candidates[0], ambiguity.entry);
    auto [variable, example] = ofFirst.empty() ? Choice() : ofFirst[disputed];
    DeclId generic = variable ? variables_[db_[variable].number].generic : DeclId();
    StringRef owner = generic ? db_[db_[generic].parent].name : "";
    std::string choices = joined(candidates, " or ", [&](TypeId candidate) {
        bool showsPart = generic && isEntryOpen;
        return fmt::format(
            "`{}`", show(showsPart ? choicesOf(db_.types, ambiguity.entry, candidate)[disputed].value : candidate));
    });
    std::string subject = !isEntryOpen ? fmt::format("the entry that is meant for `{}`", show(ambiguity.entry))
                          : generic    ? fmt::format("`{}`", db_[generic].name)
                                       : fmt::format("the entry `{}`", db_.printer.show(ambiguity.entry));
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

// The solver: infers unknown types by unification, and decides whether a type provides a protocol.
//
// The checker has one for each body. Other code makes one for a single question.
#pragma once

#include "frontend/db/compiler_db.h"

namespace jade {

enum class Verdict : uint8_t { No, Unknown, Yes };

/// The demand that a type meets a bound. It arises where code uses a generic declaration.
struct Obligation {
    TypeId type;
    TypeId bound;
    SourceRange range;
    /// The generic whose bound this is.
    DeclId generic;
};

/// Unknown types, what has been learnt about them, and the search for provides, which can teach more.
///
/// In the check of a template, the solver knows what the type parameters stand for. It still answers each question
/// *opaquely* first, from the bounds alone, and turns to the *real* types only where that answer is no.
class Solver {
public:
    /// Later kinds are narrower: an integer literal may still turn out to be a float.
    enum class Unknown : uint8_t { Any, Integer, Float, Row };

    struct Variable {
        Unknown kind = Unknown::Any;
        /// How deeply nested the statement is at whose end this unknown has to be settled.
        uint32_t level = 0;
        TypeId value;
        /// The type that the unknown becomes if nothing else decides it.
        TypeId fallback;
        SourceRange origin;
        DeclId generic;
        /// For a row that is still open: what it holds so far, and the code that needed each.
        SmallVector<std::pair<TypeId, SourceRange>, 0> entries;
    };

    /// A member that some provide or bound gives to a type. For a protocol's member, there is no `provide`.
    struct Member {
        DeclId decl;
        DeclId provide;
        /// False if it is private, or if the type misses a bound of the provide. Using it is then an error.
        bool isUsable = true;
        /// True if neither the asking package, nor the type's, nor the standard library has declared it.
        bool isImported = false;
    };

    /// An entry of a row that has unknowns in it, and the different entries that it could be made equal to.
    struct Ambiguity {
        TypeId entry;
        TypeList candidates;
    };

    /// With a `scope`, the solver uses only the provides that the code of that declaration may see (boundaries.h).
    explicit Solver(CompilerDB& db, DeclId scope = {}) : db_(db), scope_(scope) {}

    /// What the type parameters stand for. Empty except in the check of a template.
    TypeList realArguments;
    /// Set while the branches of a `meta if` or the rounds of a `meta for` are checked.
    bool isInMetaControl = false;

    // unify.cpp
    TypeId fresh(Unknown kind, SourceRange origin, DeclId generic = {});
    /// Extends `args` with an unknown for each further generic of `decl`.
    TypeList freshArguments(DeclId decl, SourceRange origin, TypeList args = {});
    /// The unknown that a type stands for. Null if its outermost part is known.
    Variable* unknown(TypeId type);
    /// Replaces a solved unknown by its value, but leaves the unknowns further inside the type.
    TypeId shallow(TypeId type) const {
        while (db_[type].kind == TypeKind::Variable && variables_[db_[type].number].value)
            type = variables_[db_[type].number].value;
        return type;
    }
    /// Replaces all solved unknowns within a type.
    TypeId resolve(TypeId type);
    TypeList resolveAll(ArrayRef<TypeId> types);
    /// Makes two types equal, or else changes nothing.
    bool unify(TypeId a, TypeId b);
    /// Like `unify`, but never replaces a type parameter by its real type.
    bool unifyOpaquely(TypeId a, TypeId b);
    /// Whether `unifyOpaquely` would succeed. Changes nothing.
    bool couldUnify(TypeId a, TypeId b);
    /// The same, as if nothing had been learnt since `earlier` was resolved.
    bool couldHaveUnified(TypeId earlier, TypeId other);
    /// A type with the real arguments in place of all its parameters.
    TypeId real(TypeId type);
    /// Like `shallow`, but gives the real type for a parameter, or for a typefn that waits for one.
    TypeId exposed(TypeId type);
    bool hidesRealType(TypeId type) { return exposed(type) != shallow(type); }
    /// Decides that an open row holds no more than it does now.
    void closeRow(TypeId row);
    /// Gives each literal within the type its default type.
    void defaultLiterals(TypeId type);
    /// Resolves a type in which a typefn waits for its arguments, and settles their literals so that it can run.
    TypeId computed(TypeId type);
    /// What a type would be after `defaultLiterals`. Changes nothing.
    TypeId withDefaultLiterals(TypeId type);
    /// A type as a message shows it: with the real types, and with the default types of literals.
    std::string show(TypeId type);
    /// Whether two types are the same once literals have their default types, if all other unknowns count as equal.
    /// It changes nothing, so it suits the advice in an error.
    bool areAlike(TypeId a, TypeId b);

    size_t variableCount() const { return variables_.size(); }
    TypeId variable(size_t number) { return db_.types.variable(number); }
    /// How deeply nested the statement is that is being checked. New unknowns get this level.
    uint32_t level = 0;

    // conformance.cpp
    /// Whether a type provides a protocol. If only one provide can be meant, the unknowns learn from it.
    Verdict solve(TypeId type, TypeId bound, Instance* provide = nullptr);
    Verdict solveOpaquely(TypeId type, TypeId bound, Instance* provide = nullptr);
    /// Whether a type opaquely provides a protocol for some arguments. Changes nothing.
    bool mayProvide(TypeId type, DeclId protocol);
    /// For a `dyn` type or `Never`: the marker, if any, that a protocol requires and that the type itself lacks.
    DeclId missingMarker(TypeId type, TypeId protocol);
    SmallVector<Obligation> obligationsOf(const Instance& instance, SourceRange range);
    /// Whether a hidden provide such as `Mul[Own] for Duration` would apply if an unknown turned out to be `Own`.
    bool awaitsTypeOfPackage(TypeId type, TypeId bound);
    /// Whether some type could match both provides.
    bool overlap(DeclId first, DeclId second);

    // iterators.cpp
    /// The `Iterator[T, R]` that a type opaquely provides. Absent if there is none, or if its items are not known.
    TypeId iteratorOf(TypeId type);
    /// Whether a type is one of the library's lazy iterators, which do nothing until they are asked for items.
    bool isLazyIterator(TypeId type);

    // members.cpp
    /// The members of this name that code in `scope` could mean. More than one is an ambiguity.
    SmallVector<Member> findMembers(TypeId type, StringRef name, DeclId scope);
    /// The provides that would give the type such a member if the module of `scope` imported them.
    SmallVector<DeclId> findUnimportedMembers(TypeId type, StringRef name, DeclId scope);
    /// The arguments for the generics that a member has from its owner.
    Instance instantiateMember(TypeId type, Member member, SourceRange origin = {});

    // unmet_bounds.cpp
    void reportUnmet(const Obligation& obligation);

    // ambiguity.cpp
    void reportAmbiguity(const Ambiguity& ambiguity, SourceRange range);
    /// Set whenever two rows fail to unify because their entries could be paired in several ways.
    std::optional<Ambiguity> ambiguousRows;

private:
    /// The state of an unknown before a change, so that `rollBack` can restore it.
    struct Change {
        uint32_t number;
        Unknown kind;
        uint32_t level;
    };
    struct Snapshot {
        size_t changes;
        size_t variables;
    };

    Snapshot snapshot() const { return {trail_.size(), variables_.size()}; }
    void rollBack(Snapshot to);
    Variable& change(uint32_t number);
    bool unifyOrRollBack(TypeId a, TypeId b);
    bool unifyParts(TypeId a, TypeId b);
    bool unifyRows(TypeId a, TypeId b);
    struct RowParts {
        TypeList named;
        /// The unknown that stands for further entries, if any.
        TypeId open;
    };
    bool pairEntries(RowParts& first, RowParts& second);
    bool assign(TypeId variable, TypeId value);
    bool adopt(TypeId type, uint32_t variable);
    /// A resolved type with the error type in place of each unknown.
    TypeId withoutUnknowns(TypeId type);

    Verdict solveMarker(TypeId type, DeclId marker);
    Verdict solvePredicate(TypeId type, TypeId bound);
    /// Whether the types that this solver sees may have been chosen by another package.
    bool isSpecialised() const { return !realArguments.empty() || (scope_ && db_[scope_].kind == DeclKind::Thunk); }
    SmallVector<DeclId> providesInSight(TypeId type, TypeId bound);
    Verdict solveByProvide(TypeId type, TypeId bound, Instance* chosen);
    /// Matches a provide's header and then its bounds. Without a `bound`, only its subject is matched.
    Verdict apply(Instance& provide, TypeId type, TypeId bound);
    Verdict applyWithUnions(const Instance& provide, TypeId offered, TypeId bound);
    Verdict solveAll(const Instance& instance);
    Verdict solveByNarrowerIterator(TypeId type, TypeId bound, Instance* provide);
    bool coversRow(TypeId allowed, TypeId used);
    bool explainIterator(Diagnostic& error, TypeId type, TypeId bound);
    Verdict attempt(DeclId provide, TypeId type, TypeId bound);
    bool missesOnlyABound(DeclId provide, TypeId type);
    bool hasMeaningWithoutImports(TypeId type, StringRef name, DeclId scope);
    /// A bound as a message shows it. Arguments that are not known are left out.
    std::string showBound(TypeId bound);
    void explain(Diagnostic& error, TypeId type, TypeId bound);
    void explainMissing(Diagnostic& error, TypeId type, TypeId bound);

    CompilerDB& db_;
    DeclId scope_;
    /// Set while two provides are compared: then no provide is hidden.
    bool seesAllProvides_ = false;
    StableVector<Variable, 16> variables_;
    std::vector<Change> trail_;
    DenseMap<std::pair<TypeId, TypeId>, Verdict> verdicts_;
    unsigned depth_ = 0;
    /// Set while unification may replace a type parameter by its real type.
    bool mayReveal_ = false;
    /// The verdict on a bound whose typefn has failed. It is chosen so that no further error follows.
    Verdict afterFailure_ = Verdict::Yes;
};

} // namespace jade

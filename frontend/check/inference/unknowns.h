// When unknown types are settled. The `Solver` unifies types; this file makes each statement settle its own unknowns,
// so that the type of a variable never depends on a later line.
//
// An *obligation* says that a type has to provide a protocol. It waits here while that type is still unknown.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

class Unknowns {
public:
    explicit Unknowns(BodyChecker& checker) : checker_(checker) {}

    /// Runs the check of one statement, and settles the unknowns that the check has made.
    ExprId settleAfter(llvm::function_ref<ExprId()> check);
    /// For a type whose outermost constructor must be known by now. Reports an error if it is not.
    TypeId requireKnown(TypeId type, SourceRange range);

    /// Checks an obligation now if that is possible, and otherwise keeps it for later.
    void oblige(const Obligation& obligation);
    /// Tries the waiting obligations again. Returns whether any was decided.
    bool solveObligations();
    /// At the end of the body: reports the obligations that are still not met.
    void reportOpenObligations();

private:
    void solveAllObligations();
    void collectNewUnknowns();
    void settle(size_t first, ExprId checked);
    void reportUnsettled(TypeId variable, ExprId statement);

    BodyChecker& checker_;
    std::vector<Obligation> obligations_;
    /// The solver's numbers for the unknowns of the statements that are being checked, outermost statement first.
    std::vector<size_t> open_;
    /// How many of the solver's unknowns have been put into `open_` so far.
    size_t collected_ = 0;
};

} // namespace jade

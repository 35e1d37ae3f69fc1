// When unknown types are settled. See unknowns.h.

#include "frontend/check/inference/unknowns.h"

namespace jade {

TypeId Unknowns::requireKnown(TypeId type, SourceRange range) {
    Solver& solver = checker_.solver;
    if (solver.unknown(type)) solveObligations();
    if (solver.unknown(type)) solver.defaultLiterals(type);
    if (solver.unknown(type)) {
        checker_.db.report(Diag::CannotInfer, range, fmt::format("the type of {}", checker_.quoted(range)))
            .note("it must be known at this point")
            .fix("write the type where the value is declared");
        solver.unify(type, Types::Error);
    }
    return solver.shallow(type);
}

void Unknowns::oblige(const Obligation& obligation) {
    Solver& solver = checker_.solver;
    // A call through `dyn` reaches the value inside, which has all the markers that the protocol requires.
    bool isDispatch = obligation.generic && !checker_.db[obligation.generic].node &&
                      checker_.shape(obligation.type).kind == TypeKind::Dyn;
    for (TypeId held : isDispatch ? checker_.db.signatures.assumedProtocols(solver.real(obligation.type)) : TypeList())
        if (solver.missingMarker(solver.real(obligation.type), held) && solver.unify(held, obligation.bound)) return;

    Verdict verdict = solver.solve(obligation.type, obligation.bound);
    if (verdict == Verdict::No && solver.awaitsTypeOfPackage(obligation.type, obligation.bound))
        verdict = Verdict::Unknown;
    if (verdict == Verdict::Unknown) obligations_.push_back(obligation);
    if (verdict != Verdict::No) return;
    solver.reportUnmet(obligation);
    solver.unify(obligation.bound, Types::Error);
}

bool Unknowns::solveObligations() {
    size_t before = obligations_.size();
    for (const Obligation& obligation : std::exchange(obligations_, {})) oblige(obligation);
    return obligations_.size() < before;
}

/// Deciding one obligation can tell the types in another, so this goes on until nothing changes.
void Unknowns::solveAllObligations() {
    while (solveObligations()) {
    }
}

void Unknowns::reportOpenObligations() {
    for (const Obligation& obligation : std::exchange(obligations_, {}))
        if (checker_.solver.solve(obligation.type, obligation.bound) != Verdict::Yes && !checker_.body.isTemplate)
            checker_.solver.reportUnmet(obligation);
}

void Unknowns::collectNewUnknowns() {
    while (collected_ < checker_.solver.variableCount()) open_.push_back(collected_++);
}

ExprId Unknowns::settleAfter(llvm::function_ref<ExprId()> check) {
    collectNewUnknowns();
    size_t first = open_.size();
    ++checker_.solver.level;
    ExprId checked = check();
    // Solving obligations makes further unknowns, and settling those can decide more obligations.
    do {
        solveAllObligations();
        collectNewUnknowns();
        settle(first, checked);
    } while (solveObligations());
    --checker_.solver.level;
    return checked;
}

/// Settles the unknowns in `open_` from the position `first` on, which the statement `checked` has made.
void Unknowns::settle(size_t first, ExprId checked) {
    Solver& solver = checker_.solver;
    TypeList own;
    for (size_t number : ArrayRef(open_).drop_front(first)) own.push_back(solver.variable(number));
    // An unknown that was unified with one of an enclosing statement is left to that statement.
    auto isOpen = [&](TypeId variable) {
        return solver.unknown(variable) && solver.unknown(variable)->level >= solver.level;
    };

    // Literals take their default types first. Then rows are closed, and other unknowns take their fallbacks.
    for (TypeId variable : own)
        if (isOpen(variable)) solver.defaultLiterals(variable);
    solveAllObligations();
    for (TypeId variable : own) {
        if (isOpen(variable)) solver.closeRow(variable);
        if (isOpen(variable) && solver.unknown(variable)->fallback)
            solver.unify(variable, solver.unknown(variable)->fallback);
    }
    solveAllObligations();

    // What is still open cannot be inferred.
    for (TypeId variable : own)
        if (isOpen(variable) && solver.unknown(variable)->origin) reportUnsettled(variable, checked);
    for (TypeId variable : own)
        if (isOpen(variable)) solver.unify(variable, Types::Error);

    open_.resize(first);
    for (TypeId variable : own)
        if (solver.unknown(variable)) open_.push_back(checker_.db[variable].number);
}

void Unknowns::reportUnsettled(TypeId variable, ExprId statement) {
    CompilerDB& db = checker_.db;
    Body& body = checker_.body;
    Solver& solver = checker_.solver;
    const Solver::Variable& unknown = *solver.unknown(variable);
    const Expr& expr = body[statement];
    // An unknown that is left over from a reported mistake is no second mistake.
    bool followsError = db.diagnostics.hasErrorIn(expr.range) || db[solver.resolve(expr.type)].hasError;
    TypeId bound = expr.is<BindExpr>() ? solver.resolve(body[expr.pattern()].type) : Types::Unit;
    if ((followsError && db.diagnostics.errorCount() > 0) || body.isTemplate) {
        solver.unify(variable, Types::Error);
    } else if (checker_.types.mentions(bound, solver.shallow(variable))) {
        StringRef name = db.sources.text(body[expr.pattern()].range);
        db.report(Diag::CannotInfer, body[expr.pattern()].range, fmt::format("the type of `{}`", name))
            .here("so far it is `{}`", solver.show(bound))
            .note("a local's type is settled by its own statement")
            .fix("write `{}: {}`, with a type in place of each `_`", name, solver.show(bound));
    } else if (unknown.generic) {
        StringRef owner = db[db[unknown.generic].parent].name;
        db.report(Diag::CannotInfer, unknown.origin,
                  fmt::format("the type argument `{}`{}", db[unknown.generic].name,
                              owner.empty() ? "" : fmt::format(" of `{}`", owner)))
            .fix("give it in brackets, as in `Option[i64].None` or `parse[i64](text)`");
    } else {
        db.report(Diag::CannotInfer, unknown.origin, fmt::format("the type of {}", checker_.quoted(unknown.origin)))
            .fix("write the type");
    }
    solver.unify(variable, Types::Error);
}

} // namespace jade

// Settling the unknowns of each statement, and writing them into the tree.

#include "frontend/check/body_checker.h"
#include "frontend/check/checks.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/Support/Error.h>

namespace jade {

TypeId BodyChecker::known(TypeId type, SourceRange range) {
    if (solver_.unknown(type)) solveObligations();
    if (solver_.unknown(type)) solver_.defaultLiterals(type);
    if (solver_.unknown(type)) {
        db_.report(Diag::CannotInfer, range, fmt::format("the type of {}", quoted(range)))
            .note("it must be known at this point")
            .fix("write the type where the value is declared");
        solver_.unify(type, Types::Error);
    }
    return solver_.shallow(type);
}

void BodyChecker::oblige(const Obligation& obligation) {
    // A call through `dyn` reaches the value inside, which has all the markers that the protocol requires.
    bool isDispatch =
        obligation.generic && !db_[obligation.generic].node && shape(obligation.type).kind == TypeKind::Dyn;
    for (TypeId held : isDispatch ? db_.signatures.assumedProtocols(solver_.real(obligation.type)) : TypeList())
        if (solver_.missingMarker(solver_.real(obligation.type), held) && solver_.unify(held, obligation.bound)) return;

    Verdict verdict = solver_.solve(obligation.type, obligation.bound);
    if (verdict == Verdict::No && solver_.awaitsTypeOfPackage(obligation.type, obligation.bound))
        verdict = Verdict::Unknown;
    if (verdict == Verdict::Unknown) obligations_.push_back(obligation);
    if (verdict != Verdict::No) return;
    solver_.reportUnmet(obligation);
    solver_.unify(obligation.bound, Types::Error);
}

/// Whether any was decided.
bool BodyChecker::solveObligations() {
    size_t before = obligations_.size();
    for (const Obligation& obligation : std::exchange(obligations_, {})) oblige(obligation);
    return obligations_.size() < before;
}

ExprId BodyChecker::statement(llvm::function_ref<ExprId()> check) {
    auto noteNewVariables = [&] {
        while (seenVariables_ < solver_.variableCount()) openVariables_.push_back(seenVariables_++);
    };
    noteNewVariables();
    size_t first = openVariables_.size();
    ++solver_.level;
    ExprId checked = check();
    // Solving makes further unknowns, and settling those can solve more.
    do {
        while (solveObligations()) {
        }
        noteNewVariables();
        settle(first, checked);
    } while (solveObligations());
    --solver_.level;
    return checked;
}

void BodyChecker::settle(size_t firstVariable, ExprId checked) {
    TypeList own;
    for (size_t number : ArrayRef(openVariables_).drop_front(firstVariable)) own.push_back(solver_.variable(number));
    auto isOpen = [&](TypeId variable) {
        return solver_.unknown(variable) && solver_.unknown(variable)->level >= solver_.level;
    };
    for (TypeId variable : own)
        if (isOpen(variable)) solver_.defaultLiterals(variable);
    while (solveObligations()) {
    }
    for (TypeId variable : own) {
        if (isOpen(variable)) solver_.closeRow(variable);
        if (isOpen(variable) && solver_.unknown(variable)->fallback)
            solver_.unify(variable, solver_.unknown(variable)->fallback);
    }
    while (solveObligations()) {
    }
    for (TypeId variable : own)
        if (isOpen(variable) && solver_.unknown(variable)->origin) reportUnsettled(variable, checked);
    for (TypeId variable : own)
        if (isOpen(variable)) solver_.unify(variable, Types::Error);

    openVariables_.resize(firstVariable);
    for (TypeId variable : own)
        if (solver_.unknown(variable)) openVariables_.push_back(db_[variable].number);
}

void BodyChecker::reportUnsettled(TypeId variable, ExprId statement) {
    const Solver::Variable& unknown = *solver_.unknown(variable);
    const Expr& expr = body_[statement];
    // An unknown that is left over from a reported mistake is no second mistake.
    bool followsError = db_.diagnostics.hasErrorIn(expr.range) || db_[solver_.resolve(expr.type)].hasError;
    TypeId bound = expr.kind == ExprKind::Bind ? solver_.resolve(body_[expr.pattern].type) : Types::Unit;
    if ((followsError && db_.diagnostics.errorCount() > 0) || body_.isTemplate) {
        solver_.unify(variable, Types::Error);
    } else if (types_.mentions(bound, solver_.shallow(variable))) {
        StringRef name = db_.sources.text(body_[expr.pattern].range);
        db_.report(Diag::CannotInfer, body_[expr.pattern].range, fmt::format("the type of `{}`", name))
            .here("so far it is `{}`", solver_.show(bound))
            .note("a local's type is settled by its own statement")
            .fix("write `{}: {}`, with a type in place of each `_`", name, solver_.show(bound));
    } else if (unknown.generic) {
        StringRef owner = db_[db_[unknown.generic].parent].name;
        db_.report(Diag::CannotInfer, unknown.origin,
                   fmt::format("the type argument `{}`{}", db_[unknown.generic].name,
                               owner.empty() ? "" : fmt::format(" of `{}`", owner)))
            .fix("give it in brackets, as in `Option[i64].None` or `parse[i64](text)`");
    } else {
        db_.report(Diag::CannotInfer, unknown.origin, fmt::format("the type of {}", quoted(unknown.origin)))
            .fix("write the type");
    }
    solver_.unify(variable, Types::Error);
}

/// Writes what the unknowns became into the tree.
void BodyChecker::finish() {
    for (const Obligation& obligation : std::exchange(obligations_, {}))
        if (solver_.solve(obligation.type, obligation.bound) != Verdict::Yes && !body_.isTemplate)
            solver_.reportUnmet(obligation);
    auto resolve = [&](TypeId& type) { type = solver_.resolve(type); };
    resolve(body_.resultType);
    for (Expr& expr : body_.exprs) {
        resolve(expr.type);
        llvm::for_each(expr.instance.args, resolve);
        for (Need& need : expr.needs) resolve(need.entry);
        if (expr.kind == ExprKind::Number && !expr.text.empty()) finishNumber(expr);
    }
    markCodeThatRuns(db_, body_);
    for (Pattern& pattern : body_.patterns) resolve(pattern.type);
    for (Variable& variable : body_.variables) resolve(variable.type);
    llvm::for_each(body_.supplies, resolve);
    for (Lambda& lambda : body_.lambdas) {
        resolve(lambda.type);
        for (Need& need : lambda.supplies) resolve(need.entry);
    }
}

void BodyChecker::finishNumber(Expr& number) {
    TypeId real = solver_.real(number.type);
    const Type& type = db_[real];
    if (type.hasError) return;
    bool isNegative = number.op == Tok::Minus;
    std::string digits = number.text.str();
    std::erase(digits, '_');
    auto reportRange = [&]() -> Diagnostic& {
        return db_.report(Diag::LiteralOutOfRange, number.range, db_.sources.text(number.range),
                          db_.printer.show(real));
    };
    llvm::APInt magnitude;
    bool hasRadix =
        digits.size() > 2 && digits[0] == '0' && llvm::isAlpha(digits[1]) && llvm::toLower(digits[1]) != 'e';
    bool isInteger = hasRadix || llvm::all_of(digits, llvm::isDigit);
    // Reading takes quadratic time, and no type holds a number that has more digits than this in any radix.
    constexpr size_t MostDigits = 1024;
    if (isInteger && StringRef(digits).drop_front(hasRadix ? 2 : 0).ltrim('0').size() > MostDigits) {
        reportRange();
        return;
    }
    isInteger = isInteger && !StringRef(digits).getAsInteger(hasRadix ? 0 : 10, magnitude);

    if (db_.markers.has(real, db_.items.floating)) {
        // Generic code keeps both roundings, since rounding the f64 again could miss the nearest f32.
        auto rounded = [&](const llvm::fltSemantics& format) {
            llvm::APFloat value(format);
            if (isInteger)
                value.convertFromAPInt(magnitude, false, llvm::RoundingMode::NearestTiesToEven);
            else
                llvm::consumeError(value.convertFromString(digits, llvm::RoundingMode::NearestTiesToEven).takeError());
            return isNegative ? -value : value;
        };
        llvm::APFloat single = rounded(llvm::APFloat::IEEEsingle());
        llvm::APFloat own = type.kind == TypeKind::F32 ? single : rounded(llvm::APFloat::IEEEdouble());
        if (own.isInfinity())
            reportRange();
        else if (type.kind != TypeKind::F64 && single.isInfinity())
            reportRange().note("`{}` may be `f32`", db_.printer.show(real));
        number.bits = std::bit_cast<uint64_t>(own.convertToDouble());
        number.index = std::bit_cast<uint32_t>(single.convertToFloat());
        return;
    }
    // A literal for any `T: Integer` must fit all eight types.
    unsigned valueBits = type.isInteger() ? type.bitWidth() - unsigned(type.isSigned()) : 7;
    uint64_t highest = llvm::maxUIntN(valueBits);
    uint64_t lowest = type.isSigned() ? highest + 1 : 0;
    if (magnitude.ugt(isNegative ? lowest : highest))
        reportRange().note("`{}` holds {}{} to {}", db_.printer.show(real), lowest != 0 ? "-" : "", lowest, highest);
    number.bits = isNegative ? -magnitude.getLimitedValue() : magnitude.getLimitedValue();
}

} // namespace jade

// What happens to a body once its code is checked. See finish_body.h.

#include "frontend/check/finish_body.h"

#include "frontend/check/blueprint_values.h"
#include "frontend/check/blueprints/prechecks.h"
#include "frontend/check/checks.h"
#include "frontend/check/context_entries.h"
#include "frontend/check/forms/arena_blocks.h"
#include "frontend/check/forms/numbers.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/inference/unknowns.h"
#include "support/check.h"

namespace jade {
namespace {

/// Replaces each unknown in the tree by the type that it became, and reads the numbers, whose types are known now.
void writeResolvedTypes(BodyChecker& checker) {
    Body& body = checker.body;

    auto resolve = [&](TypeId& type) { type = checker.solver.resolve(type); };
    resolve(body.resultType);
    for (Expr& expr : body.exprs) {
        resolve(expr.type);
        if (Instance* instance = expr.instance()) llvm::for_each(instance->args, resolve);
        for (Need& need : expr.needs()) resolve(need.entry);
        if (expr.is<NumberExpr>()) finishNumber(checker, expr);
    }
    markCodeThatRuns(checker.db, body);
    for (Pattern& pattern : body.patterns) resolve(pattern.type);
    for (Variable& variable : body.variables) resolve(variable.type);
    llvm::for_each(body.supplies, resolve);
    for (Lambda& lambda : body.lambdas) {
        resolve(lambda.type);
        for (Need& need : lambda.supplies) resolve(need.entry);
    }
}

/// Gives `main` the row of the root services that it uses, so that a program does not pay for the others.
void settleRowOfMain(BodyChecker& checker) {
    Lambda& main = checker.body[Body::Outermost];
    TypeList entries(llvm::map_range(main.supplies, [](const Need& offered) { return offered.entry; }));
    main.type =
        checker.types.function(checker.db[main.type].parameters(), checker.body.resultType, checker.types.row(entries));
}

/// The variable of `with name = value` is a `var`, so that `exit` and the block can change it. If the block does not, a
/// closure copies it like a `val`, and so a task may capture it.
void copyUnchangedScopes(BodyChecker& checker) {
    Body& body = checker.body;
    if (body.lambdas.size() == 1) return;
    for (const Expr& expr : body.exprs)
        if (const auto* scope = expr.tryAs<ScopeExpr>(); scope && body[scope->variable].changes.empty())
            body[scope->variable].isCell = false;
}

/// Whether a type in the tree is erroneous. Its error may have been reported in another declaration.
bool hasErroneousType(BodyChecker& checker) {
    auto isErroneous = [&](const Need& need) { return checker.db[need.entry].hasError; };
    return llvm::any_of(checker.body.exprs, [&](const Expr& expr) {
        return checker.db[checker.solver.real(expr.type)].hasError || llvm::any_of(expr.needs(), isErroneous);
    });
}

/// In a template, a value moves if its opaque type says so. A default method of a protocol first tries to do without
/// copies of `Self`. Returns whether such a trial has passed, and so has marked the moves.
bool tryMovesOpaquely(BodyChecker& checker) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    Solver& solver = checker.solver;
    bool isDefault = isProtocolDefault(db, checker.decl);
    if (!isDefault && solver.realArguments.empty()) return false;
    TypeList args = db.signatures.ownArguments(checker.decl);
    if (!isDefault) return !tryMoves(db, body, args);

    // The parameter of `Option` stands in for any type that is not Copyable.
    TypeId moveOnly = db.signatures.ownArguments(db.items.option)[0];
    args[0] = moveOnly;
    std::optional<SourceRange> fault = tryMoves(db, body, args);
    if (fault && !solver.realArguments.empty()) {
        // The fault may lie with another parameter, whose real type allows what the code does.
        args = solver.realArguments;
        args[0] = moveOnly;
        fault = tryMoves(db, body, args);
    }
    body.copyOfSelf = fault;
    return !fault;
}

/// Writes a template's real types into the tree. The types of lambdas stay opaque, since they give the order of row
/// entries that the real types make equal.
void writeRealTypes(BodyChecker& checker) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    Solver& solver = checker.solver;
    auto makeReal = [&](TypeId& type) { type = solver.real(type); };
    for (Expr& expr : body.exprs) {
        makeReal(expr.type);
        for (Need& need : expr.needs()) makeReal(need.entry);
    }
    for (Pattern& pattern : body.patterns) makeReal(pattern.type);
    for (Variable& variable : body.variables) makeReal(variable.type);
    llvm::for_each(body.supplies, makeReal);

    // Lowering finds the parameter for a supply by its entry, so the entry has to be spelt as in the lambda's row.
    for (Lambda& lambda : body.lambdas) {
        if (db[lambda.type].kind != TypeKind::Function) continue;
        ArrayRef<TypeId> row = db[db[lambda.type].row()].args;
        for (Need& need : lambda.supplies) {
            if (llvm::is_contained(row, need.entry)) continue;
            const auto* same =
                llvm::find_if(row, [&](TypeId entry) { return solver.real(entry) == solver.real(need.entry); });
            if (same != row.end()) need.entry = *same;
        }
    }
}

void warnOfUnusedVariables(BodyChecker& checker) {
    CompilerDB& db = checker.db;
    auto underscored = [&](const Variable& variable) {
        bool isShorthand = db.mentions.all.contains({variable.range.begin, true});
        return Edit::insertion(variable.range.begin, isShorthand ? variable.name.str() + ": _" : "_");
    };
    for (const Variable& variable : checker.body.variables) {
        bool isBinding = variable.kind == VariableKind::Val || variable.kind == VariableKind::Var ||
                         (variable.isInoutBinding() && variable.changes.empty());
        // A value with a `Drop` method, or a shared object, can have a purpose just by being alive.
        if (isBinding && !variable.isUsed && !variable.name.starts_with("_") && db.markers.isCopyable(variable.type) &&
            !db.policies.of(variable.type).dropMethod)
            db.report(Diag::UnusedName, variable.range, variable.function ? "function" : "variable", variable.name)
                .fix("remove it, or name it `_{}`", variable.name)
                .repair(fmt::format("Name it `_{}`", variable.name), underscored(variable));
    }
}

/// Asserts what lowering takes for granted in a sound body.
void checkInvariants(const CompilerDB& db, const Body& body) {
    auto isSettled = [&](TypeId type) { return !db[type].hasVariables; };
    for (const Expr& expr : body.exprs) {
        const Instance* instance = expr.instance();
        JADE_CHECK(isSettled(expr.type) && (!instance || llvm::all_of(instance->args, isSettled)),
                   "no unknown is left in the expressions of a sound body");
        JADE_CHECK(!instance || instance->args.size() == db[instance->decl].generics.size(),
                   "an instance has an argument for each generic");
        for (const Need& need : expr.needs()) JADE_CHECK(need.supply, "something serves each entry that a call needs");
    }
    for (const Variable& variable : body.variables)
        JADE_CHECK(isSettled(variable.type), "no unknown is left in the variables of a sound body");
    for (const Lambda& lambda : body.lambdas)
        JADE_CHECK(lambda.code && isSettled(lambda.type), "each function of a sound body has its code and its type");
}

} // namespace

std::optional<SourceRange> tryMoves(CompilerDB& db, Body& body, ArrayRef<TypeId> args) {
    std::vector<std::pair<TypeId*, TypeId>> originals;
    auto replace = [&](TypeId& type) {
        if (db[type].hasParams) originals.emplace_back(&type, std::exchange(type, db.types.substitute(type, args)));
        // Asked now, since the answer may need meta code, whose errors must not be dropped with those of the trial.
        db.markers.isCopyable(type);
    };
    for (Expr& expr : body.exprs) replace(expr.type);
    for (Pattern& pattern : body.patterns) replace(pattern.type);
    std::vector<size_t> changeCounts;
    for (Variable& variable : body.variables) {
        replace(variable.type);
        changeCounts.push_back(variable.changes.size());
    }

    Diagnostics trial;
    std::swap(trial, db.diagnostics);
    checkMoves(db, body);
    std::swap(trial, db.diagnostics);
    for (auto [place, type] : originals) *place = type;
    if (trial.errorCount() == 0) return std::nullopt;

    for (Expr& expr : body.exprs)
        if (auto* use = expr.tryAs<VariableExpr>()) use->isMoved = false;
    for (auto [variable, count] : llvm::zip(body.variables, changeCounts)) variable.changes.truncate(count);
    return trial.sorted().front()->range();
}

void finishBody(BodyChecker& checker, size_t errorsBefore) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    checker.unknowns.reportOpenObligations();
    writeResolvedTypes(checker);
    if (db.modules.isMain(checker.decl)) settleRowOfMain(checker);
    copyUnchangedScopes(checker);

    // Most passes need every type to be right.
    bool isTyped = db.diagnostics.errorCount() == errorsBefore && !hasErroneousType(checker);
    if (isTyped) orderNeedsOfUnions(db, body, checker.decl);
    if (isTyped) findSwaps(db, body, checker.decl);
    auto isMoveOnly = [&](TypeId type) {
        return !db.markers.isCopyable(type) || !db.markers.isCopyable(checker.solver.real(type));
    };
    if (isTyped) findBorrowingLambdas(db, body, isMoveOnly);
    bool hasMoves = isTyped && tryMovesOpaquely(checker);
    if (!checker.solver.realArguments.empty()) writeRealTypes(checker);

    checkCoverage(db, body);
    if (isTyped && !hasMoves) checkMoves(db, body);
    for (Variable& variable : body.variables) llvm::sort(variable.changes);
    if (isTyped) checker.arenas.checkEdges();
    if (isTyped && body.lendsPlaces) checkLentPlaces(db, body);

    // These look for slips in the user's code only.
    if (!db.decls.isLibrary(checker.decl)) {
        if (isTyped) checkParameterNames(db, body, checker.decl, checker.scopes.writtenTypes());
        if (isTyped) checkUnreadSettings(db, body);
        warnOfUnusedVariables(checker);
    }
    if (isTyped) checker.prechecks.schedule();
    if (isTyped) markSettingOrigins(db, body, checker.decl);

    body.isSound =
        isTyped && db.diagnostics.errorCount() == errorsBefore &&
        !db.diagnostics.hasErrorIn(db[checker.decl].node ? checker.rangeOf(db[checker.decl].node) : SourceRange());
    if (body.isSound) checkInvariants(db, body);
    body.isChecked = true;
}

} // namespace jade

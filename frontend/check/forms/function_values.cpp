// Functions that are used as values. See function_values.h.

#include "frontend/check/forms/function_values.h"

#include "frontend/check/any_error.h"
#include "frontend/check/checks.h"
#include "frontend/check/forms/arguments.h"
#include "frontend/check/forms/blocks.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/lambdas.h"
#include "frontend/check/inference/conversions.h"
#include "frontend/check/inference/scopes.h"

namespace jade {
namespace {

/// Marks as `own` each parameter that is `own` in the expected type. A function that only borrows a value can stand for
/// one that is handed it, since the lambda in between drops the value.
TypeList ownedWhereExpected(Types& types, ArrayRef<TypeId> parameters, const Type& expected) {
    TypeList adapted(parameters);
    if (expected.kind != TypeKind::Function) return adapted;
    for (auto [parameter, wanted] : llvm::zip(adapted, expected.parameters()))
        if (types.isOwn(wanted) && types.withoutMode(parameter) == parameter)
            parameter = types.make(TypeKind::Own, parameter);
    return adapted;
}

} // namespace

ExprId functionValue(BodyChecker& checker, const Instance& function, SourceRange range, TypeId expected) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    const Decl& decl = db[function.decl];
    if (db.modules.isMain(function.decl)) db.report(Diag::MainIsNoValue, range);
    if (db.modules.isMain(function.decl) || decl.modifiers.isBroken) return checker.error(range);
    const Type& guide = checker.shape(expected ? expected : Types::Unit);
    TypeList parameters;
    for (DeclId member : decl.members) {
        TypeId type = checker.types.substitute(db.signatures.typeOf(member), function.args);
        // A function that keeps a `Copyable` value can be lent one, and copies it. A variant keeps its payload.
        bool isKept = db[member].modifiers.isOwn || decl.kind != DeclKind::Function;
        TypeId known = solver.resolve(type);
        bool mustOwn = isKept && !db[known].hasVariables && !db.markers.isCopyable(known);
        parameters.push_back(mustOwn ? checker.types.make(TypeKind::Own, type) : type);
    }
    parameters = ownedWhereExpected(checker.types, parameters, guide);
    TypeId result = checker.types.substitute(db.signatures.typeOf(function.decl), function.args);
    if (decl.kind == DeclKind::Function) result = db[result].result();

    // If the function fits the expected type, the lambda takes that very type, and with it the expected row.
    TypeId ownRow = solver.fresh(Solver::Unknown::Row, range);
    TypeId type = checker.types.function(parameters, result, checker.types.row(ownRow));
    if (guide.kind == TypeKind::Function) {
        if (solver.unify(checker.types.function(parameters, result, guide.row(), guide.isSend), expected))
            type = solver.exposed(expected);
    }
    ExprId lambda = forwardingLambda(checker, type, range, [&](Arguments arguments) {
        return buildCall(checker, function, std::move(arguments), range);
    });
    solver.closeRow(ownRow);
    return lambda;
}

ExprId adaptRowOrder(BodyChecker& checker, ExprId function, TypeId declared, ArrayRef<TypeId> args,
                     RowDirection direction) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    TypeId type = checker.typeOf(function);
    if (db[declared].kind != TypeKind::Function || db[type].kind != TypeKind::Function) return function;
    TypeList order = entriesInOrder(checker.types, declared, checker.solver.resolveAll(args));
    if (swappedPairs(checker.types, order).empty() ||
        llvm::any_of(order, [&](TypeId entry) { return db[entry].hasVariables; }))
        return function;

    bool goesIn = direction == RowDirection::ToGeneric;
    SourceRange range = body[function].range;
    VariableId original = checker.scopes.declareHidden(type, range);
    ExprId binding = bindVariable(checker, original, function);
    ExprId adapter = forwardingLambda(checker, type, range, [&](Arguments arguments) {
        ExprId inner = callValue(checker, checker.scopes.use(original, range), std::move(arguments), range);
        auto positionOf = [&](const Need& need) { return llvm::find(order, checker.solver.resolve(need.entry)); };
        if (!goesIn) std::ranges::stable_sort(body[inner].needs(), {}, positionOf);
        return inner;
    });
    if (goesIn) body[body.as<LambdaExpr>(adapter).lambda].rowOrder = order;
    ExprId adapted = checker.sequence({binding, adapter}, range);
    body[goesIn ? adapted : function].isReordered = true;
    return adapted;
}

ExprId widenFunction(BodyChecker& checker, ExprId function, TypeId expected) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    SourceRange range = checker.body[function].range;
    TypeId actual = solver.resolve(checker.typeOf(function));
    const Type& from = db[actual];
    const Type& to = db[expected];
    if (actual == solver.resolve(expected)) return function;

    auto isOpen = [&](TypeId entry) { return solver.unknown(entry) || db[entry].hasError; };
    ArrayRef<TypeId> allowed = db[solver.resolve(to.row())].args;
    const auto* excess = llvm::find_if(db[from.row()].args, [&](TypeId entry) {
        // This only asks whether some entry might fit. The call in the lambda below pairs them, and reports an
        // ambiguity.
        auto mayServe = [&](TypeId other) {
            return isOpen(other) || solver.hidesRealType(other) ||
                   solver.couldUnify(solver.real(entry), solver.real(other)) ||
                   coversEntry(db, solver, other, solver.real(entry));
        };
        return !isOpen(entry) && !solver.hidesRealType(entry) && llvm::none_of(allowed, mayServe);
    });
    bool fitsRow = excess == db[from.row()].args.end();
    TypeList parameters = ownedWhereExpected(checker.types, from.parameters(), to);
    if (!fitsRow || (to.isSend && !from.isSend) ||
        !solver.unify(checker.types.function(parameters, from.result(), to.row(), to.isSend), expected)) {
        std::string needed = fitsRow ? "" : solver.show(*excess);
        Diagnostic& mismatch = reportMismatch(checker, range, expected, actual);
        if (!fitsRow) mismatch.note("it needs `{}`, which the expected row lacks", needed);
        if (TypeId wide = widestThrowIn(db, allowed); wide && !fitsRow && db[*excess].kind == TypeKind::Throw)
            explainUnfitError(db, solver, mismatch, db[*excess].args[0], db[wide].args[0]);
        for (auto [taken, given] : llvm::zip(from.parameters(), to.parameters()))
            if (checker.types.isOwn(taken) && !checker.types.isOwn(given))
                mismatch
                    .note("it keeps its `{}`, which would only be lent to it",
                          solver.show(checker.types.withoutMode(taken)))
                    .fix("write `{}` in the expected type, or call the function directly", solver.show(taken));
        return checker.error(range);
    }

    VariableId narrow = checker.scopes.declareHidden(actual, range);
    ExprId binding = bindVariable(checker, narrow, function);
    ExprId wide = forwardingLambda(checker, expected, range, [&](Arguments arguments) {
        return callValue(checker, checker.scopes.use(narrow, range), std::move(arguments), range);
    });
    return checker.body.add(expected, range, WidenExpr{binding, wide});
}

} // namespace jade

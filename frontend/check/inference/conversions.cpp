// The implicit conversions, and the error for a type that does not fit. See conversions.h.

#include "frontend/check/inference/conversions.h"

#include "frontend/check/forms/function_values.h"
#include "frontend/check/forms/operators.h"
#include "frontend/check/inference/templates.h"
#include "frontend/check/inference/unknowns.h"

namespace jade {
namespace {

ExprId convertToDyn(BodyChecker& checker, ExprId value, TypeId from, TypeId to) {
    CompilerDB& db = checker.db;
    SourceRange range = checker.body[value].range;
    checker.solver.defaultLiterals(from);
    checker.unknowns.oblige({from, db[to].args[0], range});
    checker.unknowns.oblige({from, db.signatures.typeOf(db[to].isSend ? db.items.send : db.items.copyable), range});
    if (db[to].isSend) checker.unknowns.oblige({from, db.signatures.typeOf(db.items.copyable), range});
    return checker.body.add(to, range, ToDynExpr{value});
}

/// The value of a block is its last item, so the error points to that item.
void reportMismatchOfValue(BodyChecker& checker, ExprId value, TypeId from, TypeId to) {
    Body& body = checker.body;
    while (body[value].is<BlockExpr>() && !body[value].operands().empty()) value = body[value].operands().back();
    const Expr& shown = body[value];
    Diagnostic& mismatch = reportMismatch(checker, shown.range, to, from);
    if (shown.is<IfExpr>() && from == Types::Unit) mismatch.note("an `if` without `else` has no value");
    if (shown.isLoop()) mismatch.note("a loop has no value, and this one can end");
}

/// A static function of the type `wanted` that makes one from a single value of the type `given`.
DeclId findConverter(CompilerDB& db, Solver& solver, TypeId wanted, TypeId given) {
    if (db[wanted].kind != TypeKind::Nominal || db[wanted].hasVariables || db[wanted].hasError) return {};
    for (DeclId provide : db.provides.forSubject(wanted)) {
        for (DeclId id : db.signatures.interfaceOf(provide) ? ArrayRef<DeclId>() : ArrayRef(db[provide].members)) {
            const Decl& decl = db[id];
            if (decl.kind != DeclKind::Function || decl.members.size() != 1 || db.decls.hasSelf(id) ||
                decl.modifiers.isPrivate)
                continue;
            const Type& signature = db[db.types.substitute(db.signatures.typeOf(id), db[wanted].args)];
            if (!signature.hasError && signature.result() == wanted && solver.areAlike(signature.args[0], given))
                return id;
        }
    }
    return {};
}

} // namespace

ExprId convertImplicitly(BodyChecker& checker, ExprId value, TypeId expected) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    TypeId from = checker.typeOf(value);
    TypeId to = solver.shallow(expected);
    SourceRange range = checker.body[value].range;
    if (from == to) return value;
    if (from == Types::Never) {
        if (Solver::Variable* unknown = solver.unknown(to)) unknown->fallback = Types::Never;
        return checker.body.add(to, range, AbsurdExpr{value});
    }
    if (db[from].kind == TypeKind::Function && db[to].kind == TypeKind::Function)
        return widenFunction(checker, value, to);

    // In a template, the opaque types are tried before the real ones.
    solver.ambiguousRows.reset();
    if (solver.unifyOpaquely(from, to)) return value;
    bool wrapsOpaquely = db[to].kind == TypeKind::Dyn && checker.shape(from).kind != TypeKind::Dyn &&
                         checker.shape(from).kind != TypeKind::Never;
    if (!wrapsOpaquely && (solver.hidesRealType(from) || solver.hidesRealType(to))) {
        if (solver.hidesRealType(from)) revealType(checker, value, range);
        return checker.coerce(value, solver.exposed(to));
    }
    if (solver.unify(from, to)) return value;

    if (solver.ambiguousRows) {
        solver.reportAmbiguity(*solver.ambiguousRows, range);
        solver.unify(to, Types::Error);
        return checker.error(range);
    }
    if (db[to].kind == TypeKind::Dyn) return convertToDyn(checker, value, from, to);
    reportMismatchOfValue(checker, value, from, to);
    return checker.error(range);
}

Diagnostic& reportMismatch(BodyChecker& checker, SourceRange range, TypeId expected, TypeId found) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    auto describe = [&](TypeId type) {
        const Solver::Variable* literal = solver.unknown(type);
        if (!literal) return fmt::format("`{}`", solver.show(type));
        return std::string(literal->kind == Solver::Unknown::Float ? "a float" : "an integer");
    };
    Diagnostic& error = db.report(Diag::TypeMismatch, range, describe(expected), describe(found));
    auto wraps = [&](TypeId outer, TypeId inner) {
        return db.is(solver.shallow(outer), db.items.option) && solver.areAlike(checker.shape(outer).args[0], inner);
    };
    if (isNumberType(checker, expected) && isNumberType(checker, found))
        error.note("numbers never convert by themselves").fix("convert it with `as {}`", solver.show(expected));
    else if (wraps(expected, found))
        error.fix("wrap it in `Some(...)`");
    else if (wraps(found, expected))
        error.fix("take the value out with `match`, `if val Some(x) =`, `?` or `unwrapOr`");
    else if (solver.shallow(expected) == db.library.strType() && checker.shape(found).isScalar())
        error.fix("interpolate it: \"${{...}}\"");
    else if (describe(expected) == describe(found))
        error.note("these are different types with the same name");
    else if (db.is(solver.shallow(expected), db.items.list) && db.is(solver.shallow(found), db.items.array))
        error.fix("copy the array into a list with `toList()`");
    else if (db.is(solver.shallow(expected), db.items.array) && db.is(solver.shallow(found), db.items.list))
        error.fix("declare the list with the array's type, or convert it with `{}.from(list)`", solver.show(expected));
    else if (db.is(solver.shallow(expected), db.items.list) && solver.iteratorOf(found))
        error.note("it is an iterator of `{}`", solver.show(db[solver.iteratorOf(found)].args[0]))
            .fix("collect its items with `.toList()`");
    else if (solver.isLazyIterator(expected) && solver.iteratorOf(expected) && solver.iteratorOf(found))
        error.note("each chain of adaptors has a type of its own")
            .fix("to hold either, declare the type `dyn {}`", solver.show(solver.iteratorOf(found)));
    else if (db.is(solver.shallow(expected), db.items.list) && !db.is(solver.shallow(found), db.items.list))
        error.fix("if it is the only item, put it in brackets: `[...]`");
    else if (DeclId maker = findConverter(db, solver, solver.resolve(expected), found))
        error.fix("write `{}.{}(...)`", db[checker.shape(expected).decl].name, db[maker].name);
    // The unknowns in both types become errors, so that this one mistake is not also reported as a failure to infer.
    solver.unify(found, Types::Error);
    if (!solver.unknown(expected)) solver.unify(expected, Types::Error);
    return error;
}

} // namespace jade

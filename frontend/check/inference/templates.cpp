// What the code of a template sees of its real type arguments. See templates.h.

#include "frontend/check/inference/templates.h"

#include "frontend/check/forms/operators.h"
#include "frontend/check/inference/unknowns.h"

namespace jade {

TypeId revealType(BodyChecker& checker, ExprId value, SourceRange range) {
    TypeId type = checker.unknowns.requireKnown(checker.typeOf(value), range);
    return checker.solver.hidesRealType(type) ? checker.body[value].type = checker.solver.exposed(type) : type;
}

TypeId revealUnless(BodyChecker& checker, ExprId value, llvm::function_ref<bool(TypeId)> suffices) {
    Solver& solver = checker.solver;
    TypeId type = checker.typeOf(value);
    if (solver.realArguments.empty() || !checker.db[solver.resolve(type)].hasParams || suffices(type)) return type;
    return checker.body[value].type = solver.real(type);
}

TypeId ownerOfMember(BodyChecker& checker, TypeId type, StringRef name) {
    Solver& solver = checker.solver;
    if (!solver.hidesRealType(type)) return type;
    auto found = solver.findMembers(type, name, checker.decl);
    return !found.empty() && found[0].isUsable ? type : solver.exposed(type);
}

TypeId revealForMember(BodyChecker& checker, ExprId value, StringRef name, SourceRange range) {
    TypeId type = checker.unknowns.requireKnown(checker.typeOf(value), range);
    return ownerOfMember(checker, type, name) == type ? type : revealType(checker, value, range);
}

TypeId revealForOperator(BodyChecker& checker, ExprId value, Tok op) {
    if (!isNumberType(checker, checker.typeOf(value)))
        checker.unknowns.requireKnown(checker.typeOf(value), checker.body[value].range);
    DeclId protocol = protocolOfOperator(checker, op);
    return revealUnless(checker, value, [&](TypeId type) {
        return !checker.solver.hidesRealType(type) || isBuiltInOperator(checker, op, type) ||
               (protocol && checker.solver.mayProvide(type, protocol));
    });
}

TypeId revealForLoop(BodyChecker& checker, ExprId value, SourceRange range) {
    CompilerDB& db = checker.db;
    checker.unknowns.requireKnown(checker.typeOf(value), range);
    return revealUnless(checker, value, [&](TypeId type) {
        return db.library.hasItems(type) || checker.solver.mayProvide(type, db.items.iterator) ||
               checker.solver.mayProvide(type, db.items.iterable);
    });
}

} // namespace jade

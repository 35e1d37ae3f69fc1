// A default method is checked once, as if `Self` were Copyable. A type that is not may still provide the protocol, and
// use each default that does not rely on that. This file decides so for each use.

#include "frontend/check/checks.h"
#include "frontend/db/solver.h"

namespace jade {
namespace {

/// The bounds that an expression needs its types to meet, for these type arguments of its body.
SmallVector<Obligation> obligationsOf(CompilerDB& db, Solver& solver, const Body& body, const Expr& expr,
                                      ArrayRef<TypeId> args) {
    auto real = [&](TypeId type) { return db.types.substitute(type, args); };
    if (const auto* handle = expr.tryAs<HandleExpr>())
        return {{real(body[handle->handler].type), real(body.supplies[handle->supply])}};
    if (const auto* conversion = expr.tryAs<ToDynExpr>()) {
        TypeId held = real(body[conversion->value].type);
        return {{held, db.signatures.typeOf(db.items.copyable)}, {held, db[real(expr.type)].args[0]}};
    }
    const Instance* used = expr.instance();
    if (!used || db[used->decl].kind == DeclKind::Thunk) return {};
    return solver.obligationsOf({used->decl, db.types.substituteAll(used->args, args)}, expr.range);
}

std::optional<SourceRange> findCopyOfSelf(CompilerDB& db, const Body& body, ArrayRef<TypeId> args) {
    if (body.copyOfSelf) return body.copyOfSelf;
    Solver solver(db);
    for (const Expr& expr : body.exprs)
        for (const Obligation& obligation : obligationsOf(db, solver, body, expr, args))
            if (solver.solve(obligation.type, obligation.bound) == Verdict::No) return expr.range;
    return std::nullopt;
}

} // namespace

bool isProtocolDefault(const CompilerDB& db, DeclId decl) {
    ArrayRef<DeclId> generics = db[decl].generics;
    return !generics.empty() && db[db[generics[0]].parent].kind == DeclKind::Protocol;
}

bool checkDefaultFor(CompilerDB& db, const Body& body, const Instance& instance) {
    if (!isProtocolDefault(db, instance.decl) || db.markers.isCopyable(instance.args[0])) return true;
    std::optional<SourceRange> copy = findCopyOfSelf(db, body, instance.args);
    if (!copy) return true;

    DeclId protocol = db[db[instance.decl].generics[0]].parent;
    DeclId method = instance.decl;
    while (db[method].parent != protocol) method = db[method].parent;
    Instance provide;
    Solver(db).solve(instance.args[0], db.types.substitute(db.signatures.typeOf(protocol), instance.args), &provide);
    Diagnostic& error =
        db.report(Diag::DefaultCopiesSelf, db[provide.decl ? provide.decl : method].range,
                  db[instance.decl].kind == DeclKind::Parameter ? db[instance.decl].name : db[method].name,
                  db.printer.show(instance.args[0]));
    error.label(*copy, "this would copy one, or hand it to code that may");
    if (db[instance.decl].kind == DeclKind::Parameter)
        error.fix("pass the argument in the call of `{}`", db[method].name);
    else
        error.fix("write a `{}` of its own in the provide of `{}`", db[method].name, db[protocol].name);
    return false;
}

} // namespace jade

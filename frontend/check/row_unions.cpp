// Orders the hidden arguments of a call whose row is a union in a provide, such as the `{Q, S}` of an adaptor.
//
// In generic code, `items.map(check).sum()` may have the row `{Throw[str], R}`, where `R` is the row of `items` and a
// `catch` serves the `Throw[str]` of `check`. A specialisation may make `R` a `Throw[str]` too, and then only their
// order tells the two apart (see row_order.cpp). The provide takes the entries of `Q` and `S` in the order of its own
// row, so the call has to pass them in that order.

#include "frontend/check/checks.h"
#include "frontend/db/solver.h"

namespace jade {
namespace {

/// The entries that the row parameter `row` of an instance stands for, in the order in which the provide that meets its
/// bound takes them.
TypeList entriesAsProvided(CompilerDB& db, Solver& solver, const Instance& instance, TypeId row) {
    for (auto [generic, type] : llvm::zip(db[instance.decl].generics, instance.args)) {
        for (TypeId bound : db[row].kind == TypeKind::Param ? db.signatures.boundsOf(generic) : ArrayRef<TypeId>()) {
            const auto* argument =
                llvm::find_if(db[bound].args, [&](TypeId arg) { return arg == row || arg == db.types.row(row); });
            Instance provide;
            if (argument == db[bound].args.end() ||
                solver.solve(type, db.types.substitute(bound, instance.args), &provide) != Verdict::Yes ||
                !provide.decl)
                continue;
            provide.args = solver.resolveAll(provide.args);
            TypeId written = db[db.signatures.interfaceOf(provide.decl)].args[argument - db[bound].args.begin()];
            TypeList entries;
            for (TypeId part : db[db.types.row(written)].args)
                entries.append(entriesAsProvided(db, solver, provide, part));
            return entries;
        }
    }
    return TypeList(db[db.types.row(db.types.substitute(row, instance.args))].args);
}

} // namespace

void orderNeedsOfUnions(CompilerDB& db, Body& body, DeclId owner) {
    if (db[owner].generics.empty()) return;
    for (Expr& expr : body.exprs) {
        const CallExpr* call = expr.namedCall();
        auto needs = expr.needs();
        auto isGeneric = [&](const Need& need) { return db[need.entry].hasParams; };
        if (!call || needs.size() < 2 || llvm::none_of(needs, isGeneric)) continue;

        Solver solver(db, owner);
        TypeList order;
        for (TypeId entry : db[db[db.signatures.typeOf(call->callee.decl)].row()].args)
            order.append(entriesAsProvided(db, solver, call->callee, entry));
        // The needs are spelt otherwise for a service's operation, and for a row that was wider than the provide's.
        SmallVector<Need> left(needs.begin(), needs.end());
        SmallVector<Need> ordered;
        for (TypeId entry : order) {
            auto* need = llvm::find_if(left, [&](const Need& other) { return other.entry == entry; });
            if (need == left.end()) break;
            ordered.push_back(*need);
            left.erase(need);
        }
        if (left.empty()) llvm::copy(ordered, needs.begin());
    }
}

} // namespace jade

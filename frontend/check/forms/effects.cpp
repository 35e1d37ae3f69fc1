// The forms that need or serve entries of a row. See effects.h.

#include "frontend/check/forms/effects.h"

#include "frontend/check/any_error.h"
#include "frontend/check/checks.h"
#include "frontend/check/forms/arena_blocks.h"
#include "frontend/check/forms/branches.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/names.h"
#include "frontend/check/forms/patterns.h"
#include "frontend/check/inference/row_supplies.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/inference/templates.h"
#include "frontend/check/inference/unknowns.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// Reports a clause for a type that an earlier `catch e: dyn Error` takes.
void checkNotCovered(BodyChecker& checker, ArrayRef<Need> earlier, TypeId entry, SourceRange range) {
    CompilerDB& db = checker.db;
    if (db[entry].hasError || db[entry].hasVariables) return;
    auto covers = [&](const Need& clause) {
        return clause.entry != entry && coversEntry(db, checker.solver, clause.entry, entry);
    };
    if (llvm::any_of(earlier, covers))
        db.report(Diag::CatchAfterAnyError, range, checker.solver.show(db[entry].args[0]))
            .fix("move it before the clause for `dyn Error`");
}

/// What the body of a `try` throws out of itself. The body's expressions are those from `first` on.
Needs throwsOutOf(BodyChecker& checker, size_t first) {
    CompilerDB& db = checker.db;
    DenseSet<SupplyId> inner;
    Needs thrown;
    for (const Expr& expr : llvm::drop_begin(checker.body.exprs, first)) {
        if (const auto* clause = expr.tryAs<CatchExpr>()) inner.insert(clause->supply);
        if (const auto* closure = expr.tryAs<LambdaExpr>())
            for (const Need& offered : checker.body[closure->lambda].supplies) inner.insert(offered.supply);
        // A row parameter may hold throws too.
        for (const Need& need : expr.needs())
            if (db[need.entry].kind == TypeKind::Throw || db[need.entry].kind == TypeKind::Param)
                thrown.push_back(need);
    }
    llvm::erase_if(thrown, [&](const Need& need) { return inner.contains(need.supply); });
    return thrown;
}

/// Warns of a `catch e: dyn P` that takes nothing, since it reads as if it took a whole family of errors. A clause for
/// `dyn Error` may stand as a precaution, so that one gets the warning only if a throw goes past the whole `try`.
void warnOfIdleCatches(BodyChecker& checker, ArrayRef<NodeId> clauses, ArrayRef<Need> caught, size_t firstExpr) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    auto catchesDyn = [&](const Need& clause) { return db[db[clause.entry].args[0]].kind == TypeKind::Dyn; };
    // What a template throws depends on its type arguments.
    if (llvm::none_of(caught, catchesDyn) || checker.body.isTemplate || !solver.realArguments.empty()) return;
    if (llvm::any_of(llvm::drop_begin(checker.body.exprs, firstExpr), std::mem_fn(&Expr::is<ErrorExpr>))) return;

    Needs thrown = throwsOutOf(checker, firstExpr);
    auto sharesSupply = [](ArrayRef<Need> needs, const Need& other) {
        return llvm::any_of(needs, [&](const Need& need) { return need.supply == other.supply; });
    };
    const auto* passing = llvm::find_if(thrown, [&](const Need& need) { return !sharesSupply(caught, need); });
    for (auto [node, clause] : llvm::zip(clauses, caught)) {
        TypeId type = db[clause.entry].args[0];
        if (!catchesDyn(clause) || sharesSupply(thrown, clause) || (isAnyError(db, type) && passing == thrown.end()))
            continue;
        Diagnostic& warning =
            db.report(Diag::IdleCatch, checker.rangeOf(db.tree.as<ast::Catch>(node).type), solver.show(type));
        if (!isAnyError(db, type))
            warning
                .note("it takes only what is thrown as a `{}`, and not each type that provides the protocol",
                      solver.show(type))
                .fix("to take every error, provide the prelude's `Error` for each, and catch `dyn Error`");
        else if (db[passing->entry].kind == TypeKind::Throw)
            explainUnfitError(db, solver, warning, db[passing->entry].args[0], type);
        else
            warning.note("a `catch` never takes what the row parameter `{}` holds", solver.show(passing->entry))
                .fix("write the callback's row as `{{Throw[dyn Error], {}}}`", solver.show(passing->entry));
    }
}

/// Makes a supply of `Throw[E]` for each `catch`.
Needs suppliesOfCatches(BodyChecker& checker, ArrayRef<NodeId> catches) {
    CompilerDB& db = checker.db;
    Needs caught;
    for (NodeId clause : catches) {
        NodeId type = db.tree.as<ast::Catch>(clause).type;
        TypeId entry = checker.types.make(TypeKind::Throw, checker.resolveType(type));
        if (!db[entry].hasError && llvm::any_of(caught, [&](const Need& earlier) { return earlier.entry == entry; }))
            db.report(Diag::GivenTwice, checker.rangeOf(type), "catch for", db.printer.show(db[entry].args[0]));
        checkNotCovered(checker, caught, entry, checker.rangeOf(type));
        caught.push_back({entry, checker.supplies.addSupply(entry)});
    }
    return caught;
}

/// Whether the left side of a `with`'s binding declares a variable, and does not name a service.
bool declaresScopeVariable(BodyChecker& checker, const Node& target) {
    if (target.kind != NodeKind::Name) return false;
    DeclId named = checker.db.names.lookup(checker.decl, target.text);
    return !(named && checker.db[named].kind == DeclKind::Service) && !llvm::isUpper(target.text[0]);
}

/// The service that the left side of a `with`'s binding names, or the error type.
TypeId serviceNamedBy(BodyChecker& checker, NodeId target) {
    CompilerDB& db = checker.db;
    SourceRange range = checker.rangeOf(target);
    if (db[target].kind == NodeKind::Error) return Types::Error;
    auto entity = entityOf(checker, target);
    if (!entity) {
        db.report(Diag::WrongKind, range, "a service", "value", db.sources.text(range));
        return Types::Error;
    }
    TypeId service = checker.solver.exposed(typeNamedBy(checker, *entity, range));
    if (service == Types::Error || db.is(service, DeclKind::Service)) return service;
    db.report(Diag::WrongKind, range, "a service", db.decls.describe(entity->decl), db.sources.text(range));
    return Types::Error;
}

/// Checks `Service = handler` or `name = value` in the `with` at `range`. `checkRest` checks the code that the binding
/// is for.
ExprId checkWithBinding(BodyChecker& checker, const ast::Assign& binding, SourceRange range,
                        llvm::function_ref<ExprId()> checkRest) {
    CompilerDB& db = checker.db;
    const Node& target = db[binding.target];
    Scopes::Block scope(checker.scopes);
    bool isVariable = declaresScopeVariable(checker, target);
    ExprId value = checker.statement([&] { return checker.check(binding.value); });
    if (!isVariable) return bindHandler(checker, serviceNamedBy(checker, binding.target), value, range, checkRest);

    VariableId variable = checker.scopes.declare(target.text, checker.typeOf(value), target.range, VariableKind::Var);
    checker.body[variable].isUsed = true;
    checker.unknowns.oblige(
        {checker.typeOf(value), db.signatures.typeOf(db.items.scopeable), checker.rangeOf(binding.value)});
    ExprId code = checkRest();
    Instance exit{db.decls.memberNamed(db.items.scopeable, "exit"), {checker.typeOf(value)}};
    return checker.body.add(checker.typeOf(code), range, ScopeExpr{variable, value, std::move(exit), code});
}

/// `with A = a, B = b { ... }` becomes `with A = a { with B = b { ... } }`. `bindings` are those that are still to be
/// checked.
ExprId checkWithBindings(BodyChecker& checker, const ast::With& syntax, ArrayRef<NodeId> bindings, TypeId result) {
    CompilerDB& db = checker.db;
    if (bindings.empty()) return checkBranch(checker, syntax.body, result);
    ExprId inner;
    auto checkRest = [&] { return inner = checkWithBindings(checker, syntax, bindings.drop_front(), result); };
    NodeId first = bindings.front();
    if (db[first].kind == NodeKind::Error) return checkRest();

    ExprId id = db[first].kind == NodeKind::Arena
                    ? checker.arenas.checkArenaBlock(first, syntax.range, checkRest)
                    : checkWithBinding(checker, db.tree.as<ast::Assign>(first), syntax.range, checkRest);
    checker.body[id].type = joinedType(checker, result, inner);
    return id;
}

} // namespace

ExprId checkThrow(BodyChecker& checker, NodeId node) {
    CompilerDB& db = checker.db;
    auto syntax = db.tree.as<ast::Throw>(node);
    const Node& head = db[ast::splitCall(db.tree, syntax.value).head];
    ExprId value = checker.check(syntax.value, head.kind == NodeKind::Name
                                                   ? checker.supplies.errorWithVariant(head.text, head.range)
                                                   : TypeId());
    if (checker.typeOf(value) == Types::Never) return value;
    Need need = checker.supplies.require(checker.types.make(TypeKind::Throw, checker.typeOf(value)), syntax.range);
    return checker.body.add(Types::Never, syntax.range, ThrowExpr{value, need});
}

ExprId checkTry(BodyChecker& checker, NodeId node, TypeId expected) {
    CompilerDB& db = checker.db;
    auto syntax = db.tree.as<ast::Try>(node);
    TypeId result = resultTypeFor(checker, expected, syntax.range);
    Needs caught = suppliesOfCatches(checker, syntax.catches);
    size_t firstExpr = checker.body.exprs.size();
    ExprList values;
    TryExpr attempt{checker.supplies.within(
        caught, [&] { return values.emplace_back(checkBranch(checker, syntax.body, result)); })};
    warnOfIdleCatches(checker, syntax.catches, caught, firstExpr);

    for (auto [clauseNode, taken] : llvm::zip(syntax.catches, caught)) {
        auto clause = db.tree.as<ast::Catch>(clauseNode);
        Scopes::Block scope(checker.scopes);
        const Node& name = db[clause.name];
        VariableId variable = checker.scopes.declare(name.text, db[taken.entry].args[0], name.range, VariableKind::Val);
        values.push_back(checkBranch(checker, clause.body, result));
        attempt.catches.push_back(checker.body.add(
            result, clause.range, CatchExpr{bindingPattern(checker, variable), taken.supply, values.back()}));
    }
    return checker.body.add(joinedType(checker, result, values), syntax.range, std::move(attempt));
}

ExprId checkWith(BodyChecker& checker, NodeId node, TypeId expected) {
    auto syntax = checker.db.tree.as<ast::With>(node);
    return checkWithBindings(checker, syntax, syntax.bindings, resultTypeFor(checker, expected, syntax.range));
}

ExprId bindHandler(BodyChecker& checker, TypeId service, ExprId handler, SourceRange range,
                   llvm::function_ref<ExprId()> checkCode) {
    CompilerDB& db = checker.db;
    HandleExpr binding{.supply = checker.supplies.addSupply(service)};
    SourceRange at = checker.body[handler].range;
    TypeList used = servicesUsedBy(checker, handler, service);
    // Only the library may make a handler of `Ffi`. That service has no operation that could test this, so the `with`
    // does.
    if (db.is(service, LibraryItem::Ffi) && !db.decls.isLibrary(checker.decl))
        handler = buildCall(checker, {db.library.item(LibraryItem::VerifiedFfi)}, {{.checked = handler}}, at);
    for (TypeId entry : used) binding.needs.push_back(checker.supplies.require(entry, at));
    if (db.policies.of(service).sharing == Sharing::Sync) {
        checker.unknowns.oblige({checker.typeOf(handler), db.signatures.typeOf(db.items.send), at});
        checker.unknowns.oblige({checker.types.row(used), db.signatures.typeOf(db.items.sync), at});
    }

    binding.handler = handler;
    binding.body = checker.supplies.within(Need{service, binding.supply}, checkCode);
    TypeId type = checker.typeOf(binding.body);
    return checker.body.add(type, range, std::move(binding));
}

TypeList servicesUsedBy(BodyChecker& checker, ExprId handler, TypeId service) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    SourceRange range = checker.body[handler].range;
    TypeId type = revealType(checker, handler, range);
    Instance provide;
    if (solver.solve(type, service, &provide) != Verdict::Yes) {
        solver.reportUnmet({type, service, range});
        solver.unify(service, Types::Error);
    } else if (!provide.decl && db[type].kind == TypeKind::Param) {
        // Only the real handler tells which services it uses, so the code is checked again for each specialisation.
        checker.body.isTemplate = true;
    }
    return provide.decl
               ? solver.resolveAll(checker.types.substituteAll(db.provides.servicesUsedBy(provide.decl), provide.args))
               : TypeList();
}

} // namespace jade

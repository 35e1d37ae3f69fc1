// Who serves each entry of a row. See row_supplies.h.

#include "frontend/check/inference/row_supplies.h"

#include "frontend/check/any_error.h"
#include "frontend/check/blueprints/blueprint_state.h"
#include "frontend/check/forms/names.h"
#include "frontend/check/forms/patterns.h"
#include "frontend/check/forms/prompt.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/syntax/edits.h"
#include "frontend/syntax/views.h"
#include "support/check.h"

namespace jade {

SupplyId RowSupplies::addSupply(TypeId entry) { return checker_.body.supplies.add(entry); }

ExprId RowSupplies::within(ArrayRef<Need> supplies, llvm::function_ref<ExprId()> check) {
    return checkWithin({SmallVector<Need>(supplies)}, check);
}

ExprId RowSupplies::checkWithin(Supplier supplier, llvm::function_ref<ExprId()> check) {
    for (const Need& offered : supplier.supplies)
        if (TypeId entry = checker_.solver.resolve(offered.entry); throwsAnyError(checker_.db, entry))
            supplier.wideSupplies.push_back({entry, offered.supply});
    suppliers_.push_back(std::move(supplier));
    ExprId checked = check();
    SmallVector<CoveredThrow, 0> covered = std::move(suppliers_.back().covered);
    suppliers_.pop_back();
    return covered.empty() ? checked : convertCovered(checked, covered);
}

/// Serves a throw with a `Throw[dyn Error]` of this supplier, if one covers it.
std::optional<Need> RowSupplies::cover(Supplier& supplier, TypeId entry, SourceRange range) {
    Solver& solver = checker_.solver;
    for (const Need& wide : supplier.wideSupplies) {
        if (!coversEntry(checker_.db, solver, wide.entry, entry)) continue;
        solver.defaultLiterals(entry);
        entry = solver.resolve(entry);
        for (const CoveredThrow& known : supplier.covered)
            if (solver.resolve(known.precise.entry) == entry) return known.precise;
        supplier.covered.push_back({{entry, addSupply(entry)}, wide, range});
        return supplier.covered.back().precise;
    }
    return std::nullopt;
}

/// Wraps code in a `try` that throws each covered error on as a `dyn Error`.
ExprId RowSupplies::convertCovered(ExprId code, ArrayRef<CoveredThrow> covered) {
    CompilerDB& db = checker_.db;
    Body& body = checker_.body;
    TypeId type = body[code].type;
    TryExpr attempt{code};
    for (const auto& [precise, wide, range] : covered) {
        VariableId caught = checker_.scopes.declareHidden(db[precise.entry].args[0], range);
        ExprId converted = checker_.coerce(checker_.scopes.use(caught, range), db[wide.entry].args[0]);
        ExprId thrown = body.add(Types::Never, range, ThrowExpr{converted, wide});
        ExprId handler = body.add(type, range, AbsurdExpr{thrown});
        attempt.catches.push_back(
            body.add(type, range, CatchExpr{bindingPattern(checker_, caught), precise.supply, handler}));
    }
    return body.add(type, body[code].range, std::move(attempt));
}

void RowSupplies::withinFunction(LambdaId function, llvm::function_ref<void()> check) {
    Supplier own{.lambda = function};
    for (TypeId entry :
         checker_.db[checker_.types.row(checker_.solver.resolve(checker_.db[checker_.body[function].type].row()))].args)
        if (!checker_.solver.unknown(entry)) addTo(own, entry);
    checker_.body[function].code = checkWithin(std::move(own), [&] {
        check();
        checker_.body[function].supplies = suppliers_.back().supplies;
        return checker_.body[function].code;
    });
}

SmallVector<Need> RowSupplies::takeThrows() {
    auto isThrow = [&](const Need& need) { return checker_.db[need.entry].kind == TypeKind::Throw; };
    SmallVector<Need>& row = currentFunction().supplies;
    SmallVector<Need> taken(llvm::make_filter_range(row, isThrow));
    llvm::erase_if(row, isThrow);
    return taken;
}

RowSupplies::Supplier& RowSupplies::currentFunction() {
    auto function = llvm::find_if(llvm::reverse(suppliers_), [](const Supplier& each) { return bool(each.lambda); });
    JADE_CHECK(function != suppliers_.rend(), "all code stands in a function");
    return *function;
}

Need RowSupplies::addTo(Supplier& function, TypeId entry) {
    return function.supplies.emplace_back(Need{entry, addSupply(entry)});
}

/// Finds a supply in the current function, with type parameters kept opaque. The innermost supplier of an entry serves
/// it. If unknowns let several entries fit, the need is ambiguous. The exception is an entry that holds a literal: it
/// goes to the innermost supplier that fits, and there to the literal's default type. Within one supplier, an
/// entry that fits wins over a `Throw[dyn Error]` that covers the need.
std::optional<Need> RowSupplies::findSupply(TypeId entry, SourceRange range) {
    CompilerDB& db = checker_.db;
    Solver& solver = checker_.solver;
    TypeId defaulted = solver.withDefaultLiterals(entry);
    SmallVector<Need> fitting;
    Supplier* innermost = nullptr;
    for (Supplier& supplier : llvm::reverse(suppliers_)) {
        for (const Need& offered : supplier.supplies) {
            TypeId candidate = solver.resolve(offered.entry);
            if (candidate == entry && (!innermost || innermost == &supplier)) return offered;
            auto isSame = [&](const Need& inner) { return solver.resolve(inner.entry) == candidate; };
            if (db[candidate].kind != db[entry].kind || !solver.couldUnify(candidate, entry) ||
                llvm::any_of(fitting, isSame))
                continue;
            fitting.push_back(offered);
            if (!innermost) innermost = &supplier;
        }
        if (auto covered = innermost ? std::nullopt : cover(supplier, entry, range)) return covered;
        if (supplier.lambda || (innermost && !db[defaulted].hasVariables)) break;
    }
    if (!innermost) return std::nullopt;

    TypeList candidates(llvm::map_range(fitting, [&](const Need& need) { return solver.resolve(need.entry); }));
    const auto* chosen = llvm::find_if(candidates, [&](TypeId candidate) {
        return candidates.size() == 1 || db[candidate].hasError ||
               (!db[defaulted].hasVariables && solver.withDefaultLiterals(candidate) == defaulted);
    });
    if (chosen == candidates.end()) {
        solver.reportAmbiguity({entry, candidates}, range);
        return Need{Types::Error, {}};
    }
    if (db[*chosen].hasVariables) innermost->inferred.emplace_back(*chosen, entry);
    solver.unifyOpaquely(*chosen, entry);
    return fitting[chosen - candidates.begin()];
}

/// In a template, the real type arguments may let a supply fit that does not fit while they are opaque.
std::optional<Need> RowSupplies::findRealSupply(TypeId entry, SourceRange range) {
    CompilerDB& db = checker_.db;
    Solver& solver = checker_.solver;
    if (solver.realArguments.empty()) return std::nullopt;
    for (Supplier& supplier : llvm::reverse(suppliers_)) {
        for (const Need& offered : supplier.supplies)
            for (TypeId part : db[checker_.types.row(solver.real(offered.entry))].args)
                if (db[part].kind == db[entry].kind && solver.unify(part, entry)) return Need{part, offered.supply};
        if (auto covered = cover(supplier, solver.real(entry), range)) return covered;
        if (supplier.lambda) break;
    }
    return std::nullopt;
}

Need RowSupplies::require(TypeId entry, SourceRange range) {
    CompilerDB& db = checker_.db;
    entry = checker_.solver.resolve(entry);
    if (db[entry].hasError) return {entry, {}};
    if (auto served = findSupply(entry, range)) return *served;

    // `main` gains the root services that it uses, and the statements at a prompt gain whatever they throw.
    Supplier& function = currentFunction();
    if (function.lambda == Body::Outermost && db.modules.isMain(checker_.decl) && db.library.isRootService(entry))
        return addTo(function, entry);
    if (isAtPrompt(checker_) && db[entry].kind == TypeKind::Throw) {
        origins_[entry] = range;
        return addTo(function, entry);
    }

    if (auto gained = requireInOpenRow(entry, range)) return *gained;
    if (auto served = findRealSupply(entry, range)) return *served;
    reportMissingEntry(entry, range);
    // Adding the entry keeps it from being reported twice in one function.
    return addTo(function, entry);
}

/// A lambda's row is open while it is being inferred. It then gains each entry that the lambda's code needs.
std::optional<Need> RowSupplies::requireInOpenRow(TypeId entry, SourceRange range) {
    CompilerDB& db = checker_.db;
    Solver& solver = checker_.solver;
    Supplier& function = currentFunction();
    ArrayRef<TypeId> row = db[checker_.types.row(solver.resolve(db[checker_.body[function.lambda].type].row()))].args;
    for (TypeId part : row) {
        if (db[part].hasError) return Need{Types::Error, {}};
        Solver::Variable* open = solver.unknown(part);
        if (!open) continue;
        // In `{Throw[E], R}`, an earlier throw has settled `E`, but this throw could have settled it just as well.
        for (auto [pattern, earlier] : function.inferred) {
            if (db[pattern].kind != db[entry].kind || !solver.couldHaveUnified(pattern, entry)) continue;
            solver.reportAmbiguity({pattern, {earlier, entry}}, range);
            return Need{Types::Error, {}};
        }
        open->entries.emplace_back(entry, range);
        origins_.try_emplace(entry, range);
        return addTo(function, entry);
    }
    // The row was open when the lambda began, and has been settled since.
    for (TypeId part : row)
        if (solver.unifyOpaquely(part, entry)) return addTo(function, entry);
    return std::nullopt;
}

SmallVector<Need, 0> RowSupplies::requireRow(TypeId declared, ArrayRef<TypeId> args, SourceRange range) {
    CompilerDB& db = checker_.db;
    Solver& solver = checker_.solver;
    SmallVector<Need, 0> needs;
    for (TypeId entry : db[checker_.types.row(declared)].args) {
        TypeId actual = solver.computed(checker_.types.substitute(entry, args));
        solver.closeRow(actual);
        if (db[entry].kind == TypeKind::Computed && db[actual].kind != TypeKind::Row &&
            db[actual].kind != TypeKind::Computed) {
            if (actual != Types::Error) db.report(Diag::WrongKind, range, "a row", "type", solver.show(actual));
            needs.push_back({Types::Error, {}});
            continue;
        }
        for (TypeId part : db[checker_.types.row(solver.resolve(actual))].args) {
            // A template may serve the entries of a computed row one by one.
            bool isSpread = solver.hidesRealType(part) && !findSupply(part, range);
            for (TypeId spread : db[checker_.types.row(isSpread ? solver.real(part) : part)].args)
                needs.push_back(require(spread, range));
        }
    }
    return needs;
}

void RowSupplies::reportMissingEntry(TypeId entry, SourceRange range) {
    CompilerDB& db = checker_.db;
    Solver& solver = checker_.solver;
    const Decl& decl = db[checker_.decl];
    if (db.meta.isMetaEntry(entry)) {
        db.report(Diag::OnlyWhileCompiling, range, checker_.quoted(range))
            .fix("write `meta` before the expression, or give the function a `->Meta{{...}}` row");
        return;
    }
    std::string name = solver.show(entry);
    bool isThrow = db[entry].kind == TypeKind::Throw;
    bool isInLambda = checker_.scopes.function() != Body::Outermost;
    bool isMain = (db.modules.isMain(checker_.decl) && !isInLambda) || isAtPrompt(checker_);
    NodeId local = checker_.body[checker_.scopes.function()].declaration;
    std::string holder = local        ? fmt::format("the row of `{}`", db[ast::declaredName(db.tree, local)].text)
                         : isInLambda ? "this lambda's row"
                         : isAtPrompt(checker_)         ? "the context of the REPL"
                         : isMain                       ? "the root context of `main`"
                         : decl.kind == DeclKind::Thunk ? "meta code"
                                                        : fmt::format("the row of `{}`", decl.name);
    Diagnostic& error = db.report(Diag::MissingRowEntry, range, name, holder);
    if (SourceRange origin = originOf(entry); range.contains(origin.begin) && origin.begin != range.begin)
        error.label(origin, "needed here");

    if (isThrow) explainUncovered(error, db[entry].args[0]);
    suggestRowFix(error, entry, isMain);
    if (isThrow && isMain) error.note("a context binds services, but never a `Throw`");
    if (isThrow)
        error.fix("catch it: `try {{ ... }} catch e: {} {{ ... }}`", solver.show(db[entry].args[0]));
    else if (db[entry].kind == TypeKind::Nominal && (isMain || !db.decls.isLibrary(db[entry].decl)))
        error.fix("bind a handler: `with {} = handler {{ ... }}`", name);
    solver.unify(entry, Types::Error);
}

/// If a `Throw` of a `dyn` type is in reach, says why it has not covered the thrown type.
void RowSupplies::explainUncovered(Diagnostic& error, TypeId thrown) {
    CompilerDB& db = checker_.db;
    Solver& solver = checker_.solver;
    for (const Supplier& supplier : llvm::reverse(suppliers_)) {
        if (!supplier.wideSupplies.empty())
            return explainUnfitError(db, solver, error, thrown, db[supplier.wideSupplies.back().entry].args[0]);
        for (const Need& offered : supplier.supplies) {
            const Type& entry = db[solver.resolve(offered.entry)];
            if (entry.kind != TypeKind::Throw || db[entry.args[0]].kind != TypeKind::Dyn ||
                isAnyError(db, entry.args[0]))
                continue;
            error.note("`{}` takes only what is thrown as that very type; only `dyn Error`, with the prelude's "
                       "`Error`, covers other types",
                       solver.show(entry.args[0]));
            return;
        }
        if (supplier.lambda) return;
    }
}

/// Says how the row of the current function could get the missing entry, or why it cannot.
void RowSupplies::suggestRowFix(Diagnostic& error, TypeId entry, bool isMain) {
    CompilerDB& db = checker_.db;
    Body& body = checker_.body;
    Solver& solver = checker_.solver;
    const Decl& decl = db[checker_.decl];
    std::string name = solver.show(entry);
    bool isInLambda = checker_.scopes.function() != Body::Outermost;

    TypeId row = solver.resolve(db[body[checker_.scopes.function()].type].row());
    ArrayRef<TypeId> parameters = db[body[checker_.scopes.function()].type].parameters();
    bool isSlot = isInLambda && !body[checker_.scopes.function()].parameters.empty() &&
                  checker_.blueprints.isRunningInstance(body[checker_.scopes.function()].parameters[0]);
    if (isSlot) {
        error.fix("write the row in the slot's type: `{}`",
                  solver.show(checker_.types.function(parameters.drop_front(), checker_.currentResult(),
                                                      checker_.types.row({row, entry}))));
    } else if (NodeId local = body[checker_.scopes.function()].declaration) {
        const Node& declared = db[ast::declaredName(db.tree, local)];
        error.label(declared.range, "declared here")
            .fix("write the row: `->{} {}`", solver.show(checker_.types.row({row, entry})),
                 solver.show(checker_.currentResult()))
            .repair(fmt::format("Add `{}` to the row of `{}`", name, declared.text), addRowEntry(db.tree, local, name));
    } else if (isInLambda) {
        error.note("it has to be a `{}`", solver.show(body[checker_.scopes.function()].type));
    } else if (decl.kind == DeclKind::Thunk || decl.modifiers.isTypefn) {
        error.note("meta code runs in the meta context, which has no services: no files, network, clock or randomness");
    } else if (decl.kind != DeclKind::Function) {
        error.note("a {} is computed with an empty row",
                   decl.kind == DeclKind::Constant ? "constant" : "default value");
    } else if (!isMain) {
        error.label(decl.range, "declared here")
            .fix("write the row: `->{} {}`", solver.show(checker_.types.row({row, entry})),
                 solver.show(checker_.currentResult()))
            .repair(fmt::format("Add `{}` to the row of `{}`", name, db.sources.text(decl.range)),
                    addRowEntry(db.tree, decl.node, name));
    }
}

TypeId RowSupplies::errorWithVariant(StringRef name, SourceRange range) {
    CompilerDB& db = checker_.db;
    Solver& solver = checker_.solver;
    if (!isBareVariant(checker_, name)) return {};
    for (bool isReal : {false, true}) {
        for (const Supplier& supplier : llvm::reverse(suppliers_)) {
            TypeList owners;
            for (const Need& offered : supplier.supplies) {
                TypeId entry = solver.resolve(offered.entry);
                TypeId type = db[entry].kind == TypeKind::Throw ? db[entry].args[0] : TypeId();
                if (type && solver.hidesRealType(type) == isReal && expectedVariant(checker_, name, type) &&
                    !llvm::is_contained(owners, type))
                    owners.push_back(type);
            }
            if (owners.empty()) continue;
            // If all are instances of one generic enum, the variant's payload decides among them.
            if (owners.size() > 1 && llvm::all_of(owners, [&](TypeId type) {
                    return checker_.shape(type).decl == checker_.shape(owners[0]).decl;
                }))
                return checker_.types.nominal(checker_.shape(owners[0]).decl,
                                              solver.freshArguments(checker_.shape(owners[0]).decl, range));
            if (owners.size() == 1) return owners[0];
            llvm::sort(owners, [&](TypeId a, TypeId b) { return solver.show(a) < solver.show(b); });
            db.report(Diag::AmbiguousEntry, range, fmt::format("the type of `{}`", name),
                      joined(owners, " or ", [&](TypeId type) { return fmt::format("`{}`", solver.show(type)); }))
                .fix("name the type: `{}.{}`", solver.show(owners[0]), name);
            return owners[0];
        }
    }
    return {};
}

} // namespace jade

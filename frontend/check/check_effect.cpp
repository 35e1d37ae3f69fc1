// Rows: who serves each service and catches each throw.

#include "frontend/check/body_checker.h"
#include "frontend/syntax/edits.h"
#include "support/check.h"

namespace jade {

SupplyId BodyChecker::supply(TypeId entry) { return body_.supplies.add(entry); }

BodyChecker::Supplier& BodyChecker::currentFunction() {
    auto function = llvm::find_if(llvm::reverse(suppliers_), [](const Supplier& each) { return bool(each.lambda); });
    JADE_CHECK(function != suppliers_.rend(), "all code stands in a function");
    return *function;
}

/// The innermost supplier of an entry serves it. Where unknowns let several entries fit, none is preferred, except that
/// a literal goes to the innermost supplier that fits, and there to its default type.
std::optional<Need> BodyChecker::findSupply(TypeId entry, SourceRange range) {
    TypeId defaulted = solver_.withDefaultLiterals(entry);
    SmallVector<Need> fitting;
    Supplier* innermost = nullptr;
    for (Supplier& supplier : llvm::reverse(suppliers_)) {
        for (const Need& offered : supplier.supplies) {
            TypeId candidate = solver_.resolve(offered.entry);
            if (candidate == entry && (!innermost || innermost == &supplier)) return offered;
            auto isSame = [&](const Need& inner) { return solver_.resolve(inner.entry) == candidate; };
            if (db_[candidate].kind != db_[entry].kind || !solver_.couldUnify(candidate, entry) ||
                llvm::any_of(fitting, isSame))
                continue;
            fitting.push_back(offered);
            if (!innermost) innermost = &supplier;
        }
        if (supplier.lambda || (innermost && !db_[defaulted].hasVariables)) break;
    }
    if (!innermost) return std::nullopt;

    TypeList candidates(llvm::map_range(fitting, [&](const Need& need) { return solver_.resolve(need.entry); }));
    const auto* chosen = llvm::find_if(candidates, [&](TypeId candidate) {
        return candidates.size() == 1 || db_[candidate].hasError ||
               (!db_[defaulted].hasVariables && solver_.withDefaultLiterals(candidate) == defaulted);
    });
    if (chosen == candidates.end()) {
        solver_.reportAmbiguity({entry, candidates}, range);
        return Need{Types::Error, {}};
    }
    if (db_[*chosen].hasVariables) innermost->inferred.emplace_back(*chosen, entry);
    solver_.unifyOpaquely(*chosen, entry);
    return fitting[chosen - candidates.begin()];
}

/// In a template, the real types may let something serve an entry that nothing serves opaquely.
std::optional<Need> BodyChecker::findRealSupply(TypeId entry) {
    if (solver_.realArguments.empty()) return std::nullopt;
    for (const Supplier& supplier : llvm::reverse(suppliers_)) {
        for (const Need& offered : supplier.supplies)
            for (TypeId part : db_[types_.row(solver_.real(offered.entry))].args)
                if (db_[part].kind == db_[entry].kind && solver_.unify(part, entry)) return Need{part, offered.supply};
        if (supplier.lambda) break;
    }
    return std::nullopt;
}

Need BodyChecker::require(TypeId entry, SourceRange range) {
    entry = solver_.resolve(entry);
    if (db_[entry].hasError) return {entry, {}};
    if (auto served = findSupply(entry, range)) return *served;
    Supplier* supplier = &currentFunction();
    if (supplier->lambda == Body::Outermost && db_.modules.isMain(decl_) && db_.library.isRootService(entry))
        return supplier->supplies.emplace_back(Need{entry, supply(entry)});

    if (isAtPrompt() && db_[entry].kind == TypeKind::Throw) {
        entryOrigins_[entry] = range;
        return supplier->supplies.emplace_back(Need{entry, supply(entry)});
    }

    // A lambda's row may still be open, and then gains the entry.
    for (TypeId part : db_[types_.row(solver_.resolve(db_[body_[supplier->lambda].type].row()))].args) {
        if (db_[part].hasError) return {Types::Error, {}};
        if (Solver::Variable* open = solver_.unknown(part)) {
            // In `{Throw[E], R}`, an earlier throw has settled `E`, but this one has as good a claim.
            for (auto [pattern, earlier] : supplier->inferred) {
                if (db_[pattern].kind != db_[entry].kind || !solver_.couldHaveUnified(pattern, entry)) continue;
                solver_.reportAmbiguity({pattern, {earlier, entry}}, range);
                return {Types::Error, {}};
            }
            open->entries.emplace_back(entry, range);
            entryOrigins_.try_emplace(entry, range);
            return supplier->supplies.emplace_back(Need{entry, supply(entry)});
        }
    }
    // The row was open when the lambda began, and has been settled since.
    for (TypeId part : db_[types_.row(solver_.resolve(db_[body_[supplier->lambda].type].row()))].args)
        if (solver_.unifyOpaquely(part, entry)) return supplier->supplies.emplace_back(Need{entry, supply(entry)});
    if (auto served = findRealSupply(entry)) return *served;
    reportMissingEntry(entry, range);
    // One report for each entry and function is enough.
    return supplier->supplies.emplace_back(Need{entry, supply(entry)});
}

SmallVector<Need, 0> BodyChecker::requireRow(TypeId declared, ArrayRef<TypeId> args, SourceRange range) {
    SmallVector<Need, 0> needs;
    for (TypeId entry : db_[types_.row(declared)].args) {
        TypeId actual = solver_.computed(types_.substitute(entry, args));
        solver_.closeRow(actual);
        if (db_[entry].kind == TypeKind::Computed && db_[actual].kind != TypeKind::Row &&
            db_[actual].kind != TypeKind::Computed) {
            if (actual != Types::Error) db_.report(Diag::WrongKind, range, "a row", "type", solver_.show(actual));
            needs.push_back({Types::Error, {}});
            continue;
        }
        for (TypeId part : db_[types_.row(solver_.resolve(actual))].args) {
            // A template may serve the entries of a computed row one by one.
            bool isSpread = solver_.hidesRealType(part) && !findSupply(part, range);
            for (TypeId spread : db_[types_.row(isSpread ? solver_.real(part) : part)].args)
                needs.push_back(require(spread, range));
        }
    }
    return needs;
}

void BodyChecker::reportMissingEntry(TypeId entry, SourceRange range) {
    const Decl& decl = db_[decl_];
    if (db_.meta.isMetaEntry(entry)) {
        db_.report(Diag::OnlyWhileCompiling, range, quoted(range))
            .fix("write `meta` before the expression, or give the function a `->Meta{{...}}` row");
        return;
    }
    std::string name = solver_.show(entry);
    bool isThrow = db_[entry].kind == TypeKind::Throw;
    bool isInLambda = lambda_ != Body::Outermost;
    bool isMain = (db_.modules.isMain(decl_) && !isInLambda) || isAtPrompt();
    std::string holder = isInLambda                     ? "this lambda's row"
                         : isAtPrompt()                 ? "the context of the REPL"
                         : isMain                       ? "the root context of `main`"
                         : decl.kind == DeclKind::Thunk ? "meta code"
                                                        : fmt::format("the row of `{}`", decl.name);
    Diagnostic& error = db_.report(Diag::MissingRowEntry, range, name, holder);
    if (SourceRange origin = entryOrigins_.lookup(entry); range.contains(origin.begin) && origin.begin != range.begin)
        error.label(origin, "needed here");

    TypeId row = solver_.resolve(db_[body_[lambda_].type].row());
    ArrayRef<TypeId> parameters = db_[body_[lambda_].type].parameters();
    bool isSlot = isInLambda && !body_[lambda_].parameters.empty() &&
                  llvm::is_contained(llvm::make_second_range(siblings_), body_[lambda_].parameters[0]);
    if (isSlot) {
        error.fix("write the row in the slot's type: `{}`",
                  solver_.show(types_.function(parameters.drop_front(), currentResult(), types_.row({row, entry}))));
    } else if (isInLambda) {
        error.note("it has to be a `{}`", solver_.show(body_[lambda_].type));
    } else if (decl.kind == DeclKind::Thunk || decl.modifiers.isTypefn) {
        error.note("meta code runs in the meta context, which has no services: no files, network, clock or randomness");
    } else if (decl.kind != DeclKind::Function) {
        error.note("a {} is computed with an empty row",
                   decl.kind == DeclKind::Constant ? "constant" : "default value");
    } else if (!isMain) {
        error.label(decl.range, "declared here")
            .fix("write the row: `->{} {}`", solver_.show(types_.row({row, entry})), solver_.show(currentResult()))
            .repair(fmt::format("Add `{}` to the row of `{}`", name, db_.sources.text(decl.range)),
                    addRowEntry(db_.tree, decl.node, name));
    }
    if (isThrow && isMain) error.note("a context binds services, but never a `Throw`");
    if (isThrow)
        error.fix("catch it: `try {{ ... }} catch e: {} {{ ... }}`", solver_.show(db_[entry].args[0]));
    else if (db_[entry].kind == TypeKind::Nominal && (isMain || !db_.decls.isLibrary(db_[entry].decl)))
        error.fix("bind a handler: `with {} = handler {{ ... }}`", name);
    solver_.unify(entry, Types::Error);
}

/// A bare variant belongs to the innermost error type that has one of its name.
TypeId BodyChecker::errorWithVariant(StringRef name, SourceRange range) {
    if (!isBareVariant(name)) return {};
    for (bool isReal : {false, true}) {
        for (const Supplier& supplier : llvm::reverse(suppliers_)) {
            TypeList owners;
            for (const Need& offered : supplier.supplies) {
                TypeId entry = solver_.resolve(offered.entry);
                TypeId type = db_[entry].kind == TypeKind::Throw ? db_[entry].args[0] : TypeId();
                if (type && solver_.hidesRealType(type) == isReal && expectedVariant(name, type) &&
                    !llvm::is_contained(owners, type))
                    owners.push_back(type);
            }
            if (owners.empty()) continue;
            // Among several types of one enum, the payload decides.
            if (owners.size() > 1 &&
                llvm::all_of(owners, [&](TypeId type) { return shape(type).decl == shape(owners[0]).decl; }))
                return types_.nominal(shape(owners[0]).decl, solver_.freshArguments(shape(owners[0]).decl, range));
            if (owners.size() == 1) return owners[0];
            llvm::sort(owners, [&](TypeId a, TypeId b) { return solver_.show(a) < solver_.show(b); });
            db_.report(Diag::AmbiguousEntry, range, fmt::format("the type of `{}`", name),
                       joined(owners, " or ", [&](TypeId type) { return fmt::format("`{}`", solver_.show(type)); }))
                .fix("name the type: `{}.{}`", solver_.show(owners[0]), name);
            return owners[0];
        }
    }
    return {};
}

ExprId BodyChecker::checkThrow(NodeId node) {
    NodeId written = db_[node].children[0];
    NodeId head = db_[written].kind == NodeKind::Call ? db_[written].children[0] : written;
    ExprId value =
        check(written, db_[head].kind == NodeKind::Name ? errorWithVariant(db_[head].text, rangeOf(head)) : TypeId());
    if (typeOf(value) == Types::Never) return value;
    Need need = require(types_.make(TypeKind::Throw, typeOf(value)), rangeOf(node));
    ExprId id = add(ExprKind::Throw, Types::Never, rangeOf(node), value);
    body_[id].needs = {need};
    return id;
}

ExprId BodyChecker::checkTry(NodeId node, TypeId expected) {
    const Node& syntax = db_[node];
    ArrayRef<NodeId> catches = syntax.children.drop_front();
    TypeId result = resultVariable(expected, syntax.range);
    Supplier catcher;
    for (NodeId clause : catches) {
        NodeId written = db_[clause].children[1];
        TypeId entry = types_.make(TypeKind::Throw, resolveType(written));
        if (!db_[entry].hasError &&
            llvm::any_of(catcher.supplies, [&](const Need& earlier) { return earlier.entry == entry; }))
            db_.report(Diag::GivenTwice, rangeOf(written), "catch for", db_.printer.show(db_[entry].args[0]));
        catcher.supplies.push_back({entry, supply(entry)});
    }
    suppliers_.push_back(catcher);
    ExprList operands{checkBranch(syntax.children[0], result)};
    suppliers_.pop_back();

    ExprList branches = operands;
    for (auto [clause, caught] : llvm::zip(catches, catcher.supplies)) {
        NameScope scope(*this);
        const Node& name = db_[db_[clause].children[0]];
        VariableId variable = declare(name.text, db_[caught.entry].args[0], name.range, VariableKind::Val);
        branches.push_back(checkBranch(db_[clause].children[2], result));
        operands.push_back(
            withPattern(ExprKind::Catch, result, rangeOf(clause), branches.back(), bindingPattern(variable)));
        body_[operands.back()].supply = caught.supply;
    }
    return add(ExprKind::Try, joinedType(result, branches), syntax.range, operands);
}

/// `with A = a, B = b { ... }` is `with A = a { with B = b { ... } }`.
ExprId BodyChecker::checkWith(ArrayRef<NodeId> bindings, NodeId body, SourceRange range, TypeId result) {
    if (bindings.empty()) return checkBranch(body, result);
    auto checkRest = [&] { return checkWith(bindings.drop_front(), body, range, result); };
    if (db_[bindings[0]].kind == NodeKind::Error) return checkRest();
    if (db_[bindings[0]].kind == NodeKind::Arena) {
        ExprId id = checkArenaBlock(db_[bindings[0]].children[0], rangeOf(bindings[0]), checkRest);
        body_[id].range = range;
        body_[id].type = joinedType(result, body_[id].operands[1]);
        return id;
    }
    auto [target, written] = db_[bindings[0]].parts<2>();
    const Node& name = db_[target];
    NameScope scope(*this);
    DeclId named = name.kind == NodeKind::Name ? db_.names.lookup(decl_, name.text) : DeclId();
    bool isScope =
        name.kind == NodeKind::Name && !(named && db_[named].kind == DeclKind::Service) && !llvm::isUpper(name.text[0]);
    ExprId value = statement([&] { return check(written); });
    ExprId id;
    if (isScope) {
        VariableId variable = declare(name.text, typeOf(value), name.range, VariableKind::Var);
        body_[variable].isUsed = true;
        oblige({typeOf(value), db_.signatures.typeOf(db_.items.scopeable), rangeOf(written)});
        id = add(ExprKind::Scope, result, range, {value, checkRest()});
        body_[id].variable = variable;
        body_[id].instance = {db_.decls.memberNamed(db_.items.scopeable, "exit"), {typeOf(value)}};
    } else {
        auto entity = name.kind == NodeKind::Error ? std::nullopt : entityOf(target);
        if (!entity && name.kind != NodeKind::Error)
            db_.report(Diag::WrongKind, name.range, "a service", "value", db_.sources.text(name.range));
        TypeId service = entity ? solver_.exposed(typeNamedBy(*entity, name.range)) : Types::Error;
        if (service != Types::Error && !db_.is(service, DeclKind::Service)) {
            db_.report(Diag::WrongKind, name.range, "a service", db_.decls.describe(entity->decl),
                       db_.sources.text(name.range));
            service = Types::Error;
        }
        id = handle(service, value, range, checkRest);
    }
    body_[id].type = joinedType(result, body_[id].operands[1]);
    return id;
}

ExprId BodyChecker::checkArenaBlock(NodeId role, SourceRange range, llvm::function_ref<ExprId()> body) {
    ExprId region =
        statement([&] { return call({db_.library.item(LibraryItem::OpenRegion), {resolveType(role)}}, {}, range); });
    ArenaBlock block{{}, ExprId(body_.exprs.size()), VariableId(body_.variables.size())};
    block.arena = add(ExprKind::Arena, Types::Unit, range, {region, body()});
    body_[block.arena].lambda = lambda_;
    return arenas_.emplace_back(block).arena;
}

/// What the handler itself uses is taken from around the `with`.
ExprId BodyChecker::handle(TypeId service, ExprId handler, SourceRange range, llvm::function_ref<ExprId()> body) {
    Expr expr{.kind = ExprKind::Handle, .range = range, .supply = supply(service)};
    SourceRange at = body_[handler].range;
    TypeList used = servicesUsedBy(handler, service);
    // `Ffi` has no operation in which its handler could show that the library has made it.
    if (db_.is(service, LibraryItem::Ffi) && !db_.decls.isLibrary(decl_))
        handler = call({db_.library.item(LibraryItem::VerifiedFfi)}, {{.checked = handler}}, at);
    for (TypeId entry : used) expr.needs.push_back(require(entry, at));
    if (db_.policies.of(service).sharing == Sharing::Sync) {
        oblige({typeOf(handler), db_.signatures.typeOf(db_.items.send), at});
        oblige({types_.row(used), db_.signatures.typeOf(db_.items.sync), at});
    }
    suppliers_.push_back({{{service, expr.supply}}});
    expr.operands = {handler, body()};
    suppliers_.pop_back();
    expr.type = typeOf(expr.operands[1]);
    return body_.exprs.add(std::move(expr));
}

TypeList BodyChecker::servicesUsedBy(ExprId handler, TypeId service) {
    SourceRange range = body_[handler].range;
    TypeId type = reveal(handler, range);
    Instance provide;
    if (solver_.solve(type, service, &provide) != Verdict::Yes ||
        (!provide.decl && db_[type].kind == TypeKind::Param)) {
        if (solver_.solve(type, service) != Verdict::Yes)
            solver_.reportUnmet({type, service, range});
        else
            db_.report(Diag::NotImplemented, range, "a handler whose type is a parameter");
        solver_.unify(service, Types::Error);
    }
    return provide.decl
               ? solver_.resolveAll(types_.substituteAll(db_.provides.servicesUsedBy(provide.decl), provide.args))
               : TypeList();
}

} // namespace jade

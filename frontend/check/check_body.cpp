// The check of a whole body, and the settling of its unknowns.

#include "frontend/base/limits.h"
#include "frontend/check/body_checker.h"
#include "frontend/check/checks.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/SaveAndRestore.h>

namespace jade {

const Body& CompilerDB::bodyOf(DeclId decl) {
    auto [entry, isNew] = bodies_.try_emplace(decl);
    if (!isNew) return *entry->second;
    // A constant without a written type learns it here. Going by way of `typeOf` lets that see a cycle.
    if (decls_[decl].kind == DeclKind::Constant && !typesOfDecls_.contains(decl)) {
        bodies_.erase(entry);
        typeOf(decl);
        return bodyOf(decl);
    }
    entry->second = std::make_unique<Body>();
    Meta::Because unrelated(meta);
    BodyChecker(*this, decl, *entry->second).run();
    if (decl == mainFunction()) typesOfDecls_[decl] = (*entry->second)[Body::Outermost].type;
    return *entry->second;
}

const Body& CompilerDB::bodyOf(const Instance& instance) {
    const Body& generic = bodyOf(instance.decl);
    if (!generic.isTemplate || !generic.isChecked) return generic;
    // Rows stay generic, so that their entries never merge with the code's own.
    Instance key = instance;
    for (auto [parameter, arg] : llvm::zip(decls_[key.decl].generics, key.args))
        if (decls_[parameter].modifiers.isRow) arg = typeOf(parameter);
    auto [entry, isNew] = specialisedBodies_.try_emplace(key);
    if (!isNew) return *entry->second;
    entry->second = std::make_unique<Body>();
    BodyChecker checker(*this, key.decl, *entry->second, key.args);
    decls_[key.decl].kind == DeclKind::Thunk ? checker.runThunk({.expected = meta.descriptor("Type")}, nullptr)
                                             : checker.run();
    return *entry->second;
}

Body& CompilerDB::addBody(DeclId decl) { return *(bodies_[decl] = std::make_unique<Body>()); }

void BodyChecker::run() {
    const Decl& decl = db_[decl_];
    if (decl.kind == DeclKind::Override || (decl.kind == DeclKind::Field && db_[decl.parent].modifiers.isBlueprint))
        return runBlueprintPart();
    bool isInferred = decl.kind == DeclKind::Constant && !db_[decl.node].children[1];
    auto type = [&] {
        if (decl.kind == DeclKind::Function) return specialised(db_.typeOf(decl_));
        TypeId result = decl.kind == DeclKind::Module ? Types::I32
                        : isInferred                  ? fresh(decl.range)
                                                      : specialised(db_.typeOf(decl_));
        return types_.function({}, types_.withoutInout(result), Types::EmptyRow);
    };
    SmallVector<ValueId> consumers;
    if (decl.kind == DeclKind::Function) consumers = db_.meta.consumersOf(decl_);
    checkBody(type, [&](Lambda& function) {
        if (decl.kind == DeclKind::Module) return checkEntry();
        for (auto [id, parameterType] : llvm::zip(decl.members, db_[function.type].parameters())) {
            const Decl& parameter = db_[id];
            VariableKind kind = parameter.modifiers.isInout ? VariableKind::InoutParameter
                                : parameter.modifiers.isOwn ? VariableKind::OwnParameter
                                                            : VariableKind::Parameter;
            function.parameters.push_back(
                declare(parameter.name, types_.withoutInout(parameterType), parameter.range, kind));
        }
        return consumers.empty() ? checkDefinition(body_.resultType) : checkWrapper(consumers, function);
    });
    if (isInferred && body_.isTemplate)
        db_.report(Diag::CannotInfer, decl.range, fmt::format("the type of `{}`", decl.name)).fix("write the type");
}

void BodyChecker::runThunk(ThunkPurpose purpose, BodyChecker* outer) {
    const Decl& decl = db_[decl_];
    subject_ = purpose.subject;
    if (outer) specialisation_ = outer->specialisation_;
    SmallVector<std::pair<VariableId, VariableId>> borrowed;
    checkBody([&] { return types_.function({}, fresh(decl.range), db_.meta.row()); },
              [&](Lambda& /*function*/) {
                  for (size_t position = 0; outer && position < outer->shadowed_.size(); ++position) {
                      StringRef name = outer->shadowed_[position].first;
                      VariableId original = outer->variables_.lookup(name);
                      if (outer->body_[original].isInherited || outer->keptConstants_.contains(original)) continue;
                      VariableId own = declare(name, Types::Unit, {}, VariableKind::Parameter);
                      body_[own].origin = outer->body_[original].origin;
                      knowns_[own] = outer->knowns_.lookup(original);
                      borrowed.emplace_back(own, original);
                  }
                  ExprId value = subject_ ? checkRefinement(decl.node) : check(decl.node, purpose.expected);
                  if (purpose.expected)
                      solver_.unify(body_.isTemplate ? body_.resultType : typeOf(value), purpose.expected);
                  TypeId type = purpose.wantsList ? known(typeOf(value), decl.range) : Types::Error;
                  if (auto toList = type == Types::Error || db_.is(type, db_.items.list)
                                        ? std::nullopt
                                        : findMember(type, "toList", decl.range))
                      value = call(instantiate(*toList, {}, decl.range), {{.checked = value, .isImplicit = true}},
                                   decl.range);
                  return coerce(value, body_.resultType);
              });
    for (auto [own, original] : borrowed) outer->body_[original].isUsed |= body_[own].isUsed;
}

void BodyChecker::checkBody(llvm::function_ref<TypeId()> type, llvm::function_ref<ExprId(Lambda&)> code) {
    size_t errorsBefore = db_.diagnostics.errorCount();
    BodyChecker* earlier = nullptr;
    statement([&] {
        TypeId signature = type();
        earlier = std::exchange(db_.meta.checkers[decl_], this);
        isMeta_ = !db_[signature].hasError && llvm::any_of(db_[db_[signature].row()].args,
                                                           [&](TypeId entry) { return db_.meta.isMetaEntry(entry); });
        body_.resultType = db_[signature].result();
        auto withKeptVariables = [&](Lambda& function) {
            declareKeptVariables();
            return code(function);
        };
        return body_[defineFunction(signature, db_[decl_].range, withKeptVariables)].code;
    });
    db_.meta.checkers[decl_] = earlier;
    finish();
    if (decl_ == db_.mainFunction()) settleRowOfMain();

    bool isTyped = db_.diagnostics.errorCount() == errorsBefore && llvm::none_of(body_.exprs, [&](const Expr& expr) {
                       return db_[expr.type].hasError ||
                              llvm::any_of(expr.needs, [&](const Need& need) { return db_[need.entry].hasError; });
                   });
    checkCoverage(db_, body_);
    if (isTyped) checkMoves(db_, body_);
    for (Variable& variable : body_.variables) llvm::sort(variable.changes);
    for (ArenaBlock block : arenas_)
        if (isTyped) checkArena(db_, body_, block);
    if (!db_.isLibrary(decl_)) warnOfUnusedVariables();
    for (auto [call, thunk] : prechecks_) {
        const Instance& callee = body_[call].instance;
        if (isTyped) db_.meta.deferCall({db_.meta.precheckOf(callee.decl), callee.args}, {thunk}, body_[call].range);
    }
    body_.isSound = isTyped && db_.diagnostics.errorCount() == errorsBefore &&
                    !db_.diagnostics.hasErrorIn(db_[decl_].node ? rangeOf(db_[decl_].node) : SourceRange());
    body_.isChecked = true;
}

void BodyChecker::warnOfUnusedVariables() {
    auto underscored = [&](const Variable& variable) {
        bool isShorthand = db_.mentions.all.contains({variable.range.begin, true});
        return Edit::insertion(variable.range.begin, isShorthand ? variable.name.str() + ": _" : "_");
    };
    for (const Variable& variable : body_.variables) {
        bool isBinding = variable.kind == VariableKind::Val || variable.kind == VariableKind::Var;
        // A value with a `Drop` method, or a shared object, can have a purpose just by being alive.
        if (isBinding && !variable.isUsed && !variable.name.starts_with("_") && db_.isCopyable(variable.type) &&
            !db_.policiesOf(variable.type).dropMethod)
            db_.report(Diag::UnusedName, variable.range, "variable", variable.name)
                .fix("remove it, or name it `_{}`", variable.name)
                .repair(fmt::format("Name it `_{}`", variable.name), underscored(variable));
    }
}

ExprId BodyChecker::checkDefinition(TypeId result) {
    if (db_[decl_].modifiers.isExtern) return checkExternCall(body_[lambda_]);
    if (isAtPrompt()) return checkInput();
    NodeId definition = db_.definitionOf(decl_);
    return db_[decl_].kind == DeclKind::Function ? checkBranch(definition, result) : checkAs(definition, result);
}

/// `with S = rootS() { main() }`, for each root service that the entry point or a handler of its services uses.
ExprId BodyChecker::checkEntry() {
    Instance main = db_.entryPoint();
    SourceRange range = db_[db_.mainBlueprint() ? db_.mainBlueprint() : main.decl].range;
    DeclId root = db_.items.rootServices;
    TypeList needed(db_[db_[types_.substitute(db_.bodyOf(main.decl)[Body::Outermost].type, main.args)].row()].args);
    // A handler may use the services that are written before its own.
    SmallVector<std::pair<TypeId, ExprId>> innermostFirst;
    for (NodeId entry : llvm::reverse(db_[db_.definitionOf(root)].children)) {
        const auto* found =
            llvm::find_if(needed, [&](TypeId service) { return db_[db_[service].decl].name == db_[entry].text; });
        if (found == needed.end()) continue;
        TypeId service = *found;
        innermostFirst.emplace_back(service, call({db_.lookup(root, "root" + db_.show(service))}, {}, range));
        needed.append(servicesUsedBy(innermostFirst.back().second, service));
    }
    auto bindAll = [&](this auto& self, ArrayRef<std::pair<TypeId, ExprId>> rest) -> ExprId {
        if (!rest.empty())
            return handle(rest.back().first, rest.back().second, range, [&] { return self(rest.drop_back()); });
        ExprId status = call(main, {}, range);
        return typeOf(status) == Types::Unit ? block({status, number(Types::I32, 0, range)}, true, range) : status;
    };
    return bindAll(innermostFirst);
}

/// A program does not pay for the root services that it never uses.
void BodyChecker::settleRowOfMain() {
    Lambda& main = body_[Body::Outermost];
    TypeList entries(llvm::map_range(main.supplies, [](const Need& offered) { return offered.entry; }));
    main.type = types_.function(db_[main.type].parameters(), body_.resultType, types_.row(entries));
}

ExprId BodyChecker::add(ExprKind kind, TypeId type, SourceRange range, ArrayRef<ExprId> operands) {
    return body_.exprs.add({.kind = kind, .type = type, .range = range, .operands = llvm::to_vector<2>(operands)});
}

ExprId BodyChecker::block(ArrayRef<ExprId> items, bool hasValue, SourceRange range) {
    bool diverges = llvm::any_of(items, [&](ExprId item) { return typeOf(item) == Types::Never; });
    ExprId id = add(ExprKind::Block,
                    hasValue   ? typeOf(items.back())
                    : diverges ? Types::Never
                               : Types::Unit,
                    range, items);
    body_[id].hasValue = hasValue;
    return id;
}

ExprId BodyChecker::sequence(ArrayRef<ExprId> steps, SourceRange range) {
    ExprId id = block(steps, true, range);
    body_[id].kind = ExprKind::Sequence;
    return id;
}

std::string BodyChecker::quoted(SourceRange range) const {
    constexpr size_t Longest = 40;
    StringRef source = db_.sources.text(range);
    return source.size() > Longest || source.contains('\n') ? "this" : fmt::format("`{}`", source);
}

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
    Verdict verdict = solver_.solve(obligation.type, obligation.bound);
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
        // Operands were added before the expressions that hold them, so theirs is already known.
        bool isCode = expr.kind >= ExprKind::Subscript && expr.kind <= ExprKind::CallValue;
        bool mayDrop = expr.kind >= ExprKind::Block;
        expr.runsCode =
            isCode || mayDrop || llvm::any_of(expr.operands, [&](ExprId operand) { return body_[operand].runsCode; });
    }
    for (Pattern& pattern : body_.patterns) resolve(pattern.type);
    for (Variable& variable : body_.variables) resolve(variable.type);
    llvm::for_each(body_.supplies, resolve);
    for (Lambda& lambda : body_.lambdas) {
        resolve(lambda.type);
        for (Need& need : lambda.supplies) resolve(need.entry);
    }
}

void BodyChecker::finishNumber(Expr& number) {
    const Type& type = db_[number.type];
    if (type.hasError) return;
    bool isNegative = number.op == Tok::Minus;
    std::string digits = number.text.str();
    std::erase(digits, '_');
    auto reportRange = [&]() -> Diagnostic& {
        return db_.report(Diag::LiteralOutOfRange, number.range, db_.sources.text(number.range), db_.show(number.type));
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

    if (db_.hasMarker(number.type, db_.items.floating)) {
        llvm::APFloat value(type.kind == TypeKind::F32 ? llvm::APFloat::IEEEsingle() : llvm::APFloat::IEEEdouble());
        if (isInteger)
            value.convertFromAPInt(magnitude, false, llvm::RoundingMode::NearestTiesToEven);
        else
            llvm::consumeError(value.convertFromString(digits, llvm::RoundingMode::NearestTiesToEven).takeError());
        if (value.isInfinity()) reportRange();
        number.bits = std::bit_cast<uint64_t>(isNegative ? -value.convertToDouble() : value.convertToDouble());
        return;
    }
    // A literal for any `T: Integer` must fit all eight types.
    unsigned valueBits = type.isInteger() ? type.bitWidth() - unsigned(type.isSigned()) : 7;
    uint64_t highest = llvm::maxUIntN(valueBits);
    uint64_t lowest = type.isSigned() ? highest + 1 : 0;
    if (magnitude.ugt(isNegative ? lowest : highest))
        reportRange().note("`{}` holds {}{} to {}", db_.show(number.type), lowest != 0 ? "-" : "", lowest, highest);
    number.bits = isNegative ? -magnitude.getLimitedValue() : magnitude.getLimitedValue();
}

} // namespace jade

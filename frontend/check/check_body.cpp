// The check of a whole body.

#include "frontend/check/blueprint_values.h"
#include "frontend/check/body_checker.h"
#include "frontend/check/checks.h"
#include "frontend/check/context_entries.h"
#include "support/check.h"

namespace jade {
namespace {

/// What lowering takes for granted in a sound body.
void checkInvariants(const CompilerDB& db, const Body& body) {
    auto isSettled = [&](TypeId type) { return !db[type].hasVariables; };
    for (const Expr& expr : body.exprs) {
        JADE_CHECK(isSettled(expr.type) && llvm::all_of(expr.instance.args, isSettled),
                   "no unknown is left in the expressions of a sound body");
        JADE_CHECK(!expr.instance.decl || expr.instance.args.size() == db[expr.instance.decl].generics.size(),
                   "an instance has an argument for each generic");
        for (const Need& need : expr.needs) JADE_CHECK(need.supply, "something serves each entry that a call needs");
    }
    for (const Variable& variable : body.variables)
        JADE_CHECK(isSettled(variable.type), "no unknown is left in the variables of a sound body");
    for (const Lambda& lambda : body.lambdas)
        JADE_CHECK(lambda.code && isSettled(lambda.type), "each function of a sound body has its code and its type");
}

} // namespace

const Body& CheckedBodies::of(DeclId decl) {
    auto [entry, isNew] = bodies_.try_emplace(decl);
    if (!isNew) return *entry->second;
    // A constant without a written type learns it here. Going by way of `typeOf` lets that see a cycle.
    if (db_[decl].kind == DeclKind::Constant && !db_.signatures.wasAskedFor(decl)) {
        bodies_.erase(entry);
        db_.signatures.typeOf(decl);
        return of(decl);
    }
    entry->second = std::make_unique<Body>();
    Meta::Because unrelated(db_.meta);
    BodyChecker(db_, decl, *entry->second).run();
    if (db_.modules.isMain(decl)) db_.signatures.setType(decl, (*entry->second)[Body::Outermost].type);
    return *entry->second;
}

const Body& CheckedBodies::of(const Instance& instance) {
    const Body& generic = of(instance.decl);
    if (!generic.isTemplate || !generic.isChecked) return generic;
    JADE_CHECK(instance.args.size() == db_[instance.decl].generics.size(), "an instance has all its arguments");
    // Rows stay generic, so that their entries never merge with the code's own.
    Instance key = instance;
    for (auto [parameter, arg] : llvm::zip(db_[key.decl].generics, key.args))
        if (db_[parameter].modifiers.isRow) arg = db_.signatures.typeOf(parameter);
    auto [entry, isNew] = specialisedBodies_.try_emplace(key);
    if (!isNew) return *entry->second;
    entry->second = std::make_unique<Body>();
    BodyChecker checker(db_, key.decl, *entry->second, key.args);
    db_[key.decl].kind == DeclKind::Thunk
        ? checker.runThunk({.expected = db_.library.type(LibraryItem::TypeDescriptor)}, nullptr)
        : checker.run();
    return *entry->second;
}

Body& CheckedBodies::add(DeclId decl) { return *(bodies_[decl] = std::make_unique<Body>()); }

void BodyChecker::run() {
    const Decl& decl = db_[decl_];
    if (decl.kind == DeclKind::Override || (decl.kind == DeclKind::Field && db_[decl.parent].modifiers.isBlueprint))
        return runBlueprintPart();
    bool isInferred = decl.kind == DeclKind::Constant && !db_[decl.node].children[1];
    auto type = [&] {
        if (decl.kind == DeclKind::Function) return db_.signatures.typeOf(decl_);
        TypeId result = decl.kind == DeclKind::Module ? Types::I32
                        : isInferred                  ? fresh(decl.range)
                                                      : db_.signatures.typeOf(decl_);
        return types_.function({}, types_.withoutMode(result), Types::EmptyRow);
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
                declare(parameter.name, types_.withoutMode(parameterType), parameter.range, kind));
            writtenTypes_[function.parameters.back()] = {db_[parameter.node].parts<2>()[1], id};
        }
        return consumers.empty() ? checkDefinition(body_.resultType) : checkWrapper(consumers, function);
    });
    if (isInferred && body_.isTemplate)
        db_.report(Diag::CannotInfer, decl.range, fmt::format("the type of `{}`", decl.name)).fix("write the type");
}

void BodyChecker::runThunk(ThunkPurpose purpose, BodyChecker* outer) {
    const Decl& decl = db_[decl_];
    subject_ = purpose.subject;
    if (outer) solver_.realArguments = outer->solver_.realArguments;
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
                  TypeId type = purpose.wantsList ? reveal(value, decl.range) : Types::Error;
                  bool mayConvert = type != Types::Error && !db_.is(type, db_.items.list);
                  auto toList = mayConvert ? findMember(type, "toList", decl.range) : std::nullopt;
                  if (toList && db_.decls.hasSelf(toList->decl))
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
    if (db_.modules.isMain(decl_)) settleRowOfMain();
    copyUnchangedScopes();

    bool isTyped = db_.diagnostics.errorCount() == errorsBefore && llvm::none_of(body_.exprs, [&](const Expr& expr) {
                       return db_[solver_.real(expr.type)].hasError ||
                              llvm::any_of(expr.needs, [&](const Need& need) { return db_[need.entry].hasError; });
                   });
    checkFinishedTree(isTyped);
    if (isTyped && !db_.decls.isLibrary(decl_)) checkParameterNames(db_, body_, decl_, writtenTypes_);
    if (isTyped && !db_.decls.isLibrary(decl_)) checkUnreadSettings(db_, body_);
    if (!db_.decls.isLibrary(decl_)) warnOfUnusedVariables();
    for (auto [call, thunk] : prechecks_) {
        const Instance& callee = body_[call].instance;
        if (isTyped) db_.meta.deferCall({db_.meta.precheckOf(callee.decl), callee.args}, {thunk}, body_[call].range);
    }
    if (isTyped) checkEntriesOfActivations(db_, body_, prechecks_);
    if (isTyped) markSettingOrigins(db_, body_, decl_);
    body_.isSound = isTyped && db_.diagnostics.errorCount() == errorsBefore &&
                    !db_.diagnostics.hasErrorIn(db_[decl_].node ? rangeOf(db_[decl_].node) : SourceRange());
    if (body_.isSound) checkInvariants(db_, body_);
    body_.isChecked = true;
}

/// The name of a `with` is a `var`, so that `exit` and the block can change it. If the block does not, a closure copies
/// it like a `val`, and so a task may capture it.
void BodyChecker::copyUnchangedScopes() {
    if (body_.lambdas.size() == 1) return;
    for (const Expr& expr : body_.exprs)
        if (expr.kind == ExprKind::Scope && body_[expr.variable].changes.empty()) body_[expr.variable].isCell = false;
}

void BodyChecker::warnOfUnusedVariables() {
    auto underscored = [&](const Variable& variable) {
        bool isShorthand = db_.mentions.all.contains({variable.range.begin, true});
        return Edit::insertion(variable.range.begin, isShorthand ? variable.name.str() + ": _" : "_");
    };
    for (const Variable& variable : body_.variables) {
        bool isBinding = variable.kind == VariableKind::Val || variable.kind == VariableKind::Var;
        // A value with a `Drop` method, or a shared object, can have a purpose just by being alive.
        if (isBinding && !variable.isUsed && !variable.name.starts_with("_") && db_.markers.isCopyable(variable.type) &&
            !db_.policies.of(variable.type).dropMethod)
            db_.report(Diag::UnusedName, variable.range, "variable", variable.name)
                .fix("remove it, or name it `_{}`", variable.name)
                .repair(fmt::format("Name it `_{}`", variable.name), underscored(variable));
    }
}

ExprId BodyChecker::checkDefinition(TypeId result) {
    if (db_[decl_].modifiers.isExtern) return checkExternCall(body_[lambda_]);
    if (isAtPrompt()) return checkInput();
    NodeId definition = db_.decls.definitionOf(decl_);
    return db_[decl_].kind == DeclKind::Function ? checkBranch(definition, result) : checkAs(definition, result);
}

/// `with S = rootS() { main() }`, for each root service that the entry point or a handler of its services uses.
ExprId BodyChecker::checkEntry() {
    Instance main = db_.modules.entryPoint();
    SourceRange range = db_[db_.modules.mainBlueprint() ? db_.modules.mainBlueprint() : main.decl].range;
    DeclId root = db_.items.rootServices;
    TypeList needed(db_[db_[types_.substitute(db_.bodies.of(main.decl)[Body::Outermost].type, main.args)].row()].args);
    // A handler may use the services that are written before its own.
    SmallVector<std::pair<TypeId, ExprId>> innermostFirst;
    for (NodeId entry : llvm::reverse(db_[db_.decls.definitionOf(root)].children)) {
        const auto* found =
            llvm::find_if(needed, [&](TypeId service) { return db_[db_[service].decl].name == db_[entry].text; });
        if (found == needed.end()) continue;
        TypeId service = *found;
        innermostFirst.emplace_back(service,
                                    call({db_.names.lookup(root, "root" + db_.printer.show(service))}, {}, range));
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

} // namespace jade

// Where the check of a body starts. See check_body.h.

#include "frontend/check/check_body.h"

#include "frontend/check/blueprints/construction.h"
#include "frontend/check/checks.h"
#include "frontend/check/finish_body.h"
#include "frontend/check/forms/branches.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/effects.h"
#include "frontend/check/forms/extern_functions.h"
#include "frontend/check/forms/lambdas.h"
#include "frontend/check/forms/members.h"
#include "frontend/check/forms/names.h"
#include "frontend/check/forms/prompt.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/inference/templates.h"
#include "frontend/check/meta_code/meta_control.h"
#include "frontend/check/meta_code/refinements.h"
#include "frontend/check/meta_code/wrappers.h"
#include "frontend/syntax/views.h"
#include "support/check.h"

namespace jade {
namespace {

void declareParameters(BodyChecker& checker, Lambda& function) {
    CompilerDB& db = checker.db;
    for (auto [id, type] : llvm::zip(db[checker.decl].members, db[function.type].parameters())) {
        const Decl& parameter = db[id];
        VariableKind kind = parameter.modifiers.isInout ? VariableKind::InoutParameter
                            : parameter.modifiers.isOwn ? VariableKind::OwnParameter
                                                        : VariableKind::Parameter;
        function.parameters.push_back(
            checker.scopes.declare(parameter.name, checker.types.withoutMode(type), parameter.range, kind));
        checker.scopes.noteWrittenType(function.parameters.back(), {ast::declaredType(db.tree, parameter.node), id});
    }
}

/// Declares a stand-in for each variable of the code around a thunk. Returns each stand-in with its original.
SmallVector<std::pair<VariableId, VariableId>> declareOuterVariables(BodyChecker& checker, const BodyChecker& outer) {
    SmallVector<std::pair<VariableId, VariableId>> standIns;
    for (StringRef name : outer.scopes.declaredNames()) {
        VariableId original = outer.scopes.lookup(name);
        // The thunk has declared the variables of earlier inputs by itself.
        if (outer.body[original].isInherited || outer.prompt.standsForKept(original)) continue;
        VariableId own = checker.scopes.declare(name, Types::Unit, {}, VariableKind::Parameter);
        checker.body[own].origin = outer.body[original].origin;
        checker.metaCode.values[own] = outer.metaCode.values.lookup(original);
        standIns.emplace_back(own, original);
    }
    return standIns;
}

/// Calls `toList` on the subject of a `meta for`, unless it is a list or has no such method.
ExprId convertToList(BodyChecker& checker, ExprId value, SourceRange range) {
    CompilerDB& db = checker.db;
    TypeId type = revealType(checker, value, range);
    if (type == Types::Error || db.is(type, db.items.list)) return value;
    auto toList = findMember(checker, type, "toList", range);
    if (!toList || !db.decls.hasSelf(toList->decl)) return value;
    return buildCall(checker, instantiate(checker, *toList, {}, range), {{.checked = value, .isImplicit = true}},
                     range);
}

/// Turns what `main` returns into the exit status.
ExprId exitStatusOf(BodyChecker& checker, ExprId result, SourceRange range) {
    CompilerDB& db = checker.db;
    TypeId type = checker.solver.resolve(checker.typeOf(result));
    if (type == Types::Unit) return checker.block({result, checker.number(Types::I32, 0, range)}, true, range);
    if (!db.is(type, db.items.result)) return result;

    bool hasCauses =
        checker.solver.solve(db[type].args[1], db.library.type(LibraryItem::ErrorProtocol)) == Verdict::Yes;
    DeclId function = db.library.item(hasCauses ? LibraryItem::StatusAfterError : LibraryItem::StatusAfterFailure);
    return buildCall(checker, {function, TypeList(db[type].args)}, {{.checked = result}}, range);
}

/// Builds the code that starts the program: `with S = rootS() { main() }`, for each root service that the entry point
/// or a handler of its services uses.
ExprId checkEntry(BodyChecker& checker) {
    CompilerDB& db = checker.db;
    Instance main = db.modules.entryPoint();
    SourceRange range = db[db.modules.mainBlueprint() ? db.modules.mainBlueprint() : main.decl].range;
    DeclId root = db.items.rootServices;
    TypeList needed(
        db[db[checker.types.substitute(db.bodies.of(main.decl)[Body::Outermost].type, main.args)].row()].args);
    // A handler may use the services that are written before its own.
    SmallVector<std::pair<TypeId, ExprId>> innermostFirst;
    for (NodeId entry : llvm::reverse(db.tree.as<ast::Row>(db.decls.definitionOf(root)).entries)) {
        const auto* found =
            llvm::find_if(needed, [&](TypeId service) { return db[db[service].decl].name == db[entry].text; });
        if (found == needed.end()) continue;
        TypeId service = *found;
        innermostFirst.emplace_back(
            service, buildCall(checker, {db.names.lookup(root, "root" + db.printer.show(service))}, {}, range));
        needed.append(servicesUsedBy(checker, innermostFirst.back().second, service));
    }
    auto bindAll = [&](this auto& self, ArrayRef<std::pair<TypeId, ExprId>> rest) -> ExprId {
        if (!rest.empty())
            return bindHandler(checker, rest.back().first, rest.back().second, range,
                               [&] { return self(rest.drop_back()); });
        return exitStatusOf(checker, buildCall(checker, main, {}, range), range);
    };
    return bindAll(innermostFirst);
}

} // namespace

const Body& CheckedBodies::of(DeclId decl) {
    auto [entry, isNew] = bodies_.try_emplace(decl);
    if (!isNew) return *entry->second;
    // A constant without a written type gets its type from its body. Asking `typeOf` first lets that detect a cycle.
    if (db_[decl].kind == DeclKind::Constant && !db_.signatures.wasAskedFor(decl)) {
        bodies_.erase(entry);
        db_.signatures.typeOf(decl);
        return of(decl);
    }
    entry->second = std::make_unique<Body>();
    Meta::Because unrelated(db_.meta);
    BodyChecker checker(db_, decl, *entry->second);
    checkDeclarationBody(checker);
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
    if (db_[key.decl].kind == DeclKind::Thunk)
        checkThunkBody(checker, {.expected = db_.library.type(LibraryItem::TypeDescriptor)}, nullptr);
    else
        checkDeclarationBody(checker);
    return *entry->second;
}

void CheckedBodies::forgetSpecialised() {
    for (auto& [instance, body] : specialisedBodies_) forgotten_.push_back(std::move(body));
    specialisedBodies_.clear();
}

Body& CheckedBodies::add(DeclId decl) { return *(bodies_[decl] = std::make_unique<Body>()); }

void checkDeclarationBody(BodyChecker& checker) {
    CompilerDB& db = checker.db;
    const Decl& decl = db[checker.decl];
    if (decl.kind == DeclKind::Override || (decl.kind == DeclKind::Field && db[decl.parent].modifiers.isBlueprint))
        return checkBlueprintPart(checker);

    bool isInferred = decl.kind == DeclKind::Constant && !ast::declaredType(db.tree, decl.node);
    auto type = [&] {
        if (decl.kind == DeclKind::Function) return db.signatures.typeOf(checker.decl);
        TypeId result = decl.kind == DeclKind::Module ? Types::I32
                        : isInferred                  ? checker.fresh(decl.range)
                                                      : db.signatures.typeOf(checker.decl);
        return checker.types.function({}, checker.types.withoutMode(result), Types::EmptyRow);
    };
    SmallVector<ValueId> consumers;
    if (decl.kind == DeclKind::Function) consumers = db.meta.consumersOf(checker.decl);
    checkBody(checker, type, [&](Lambda& function) {
        if (decl.kind == DeclKind::Module) return checkEntry(checker);
        declareParameters(checker, function);
        return consumers.empty() ? checkDefinition(checker, checker.body.resultType)
                                 : checkWrapper(checker, consumers, function);
    });

    if (isInferred && checker.body.isTemplate)
        db.report(Diag::CannotInfer, decl.range, fmt::format("the type of `{}`", decl.name)).fix("write the type");
}

void checkThunkBody(BodyChecker& checker, ThunkPurpose purpose, BodyChecker* outer) {
    const Decl& decl = checker.db[checker.decl];
    checker.refinement.subject = purpose.subject;
    if (outer) checker.solver.realArguments = outer->solver.realArguments;

    SmallVector<std::pair<VariableId, VariableId>> standIns;
    auto signature = [&] { return checker.types.function({}, checker.fresh(decl.range), checker.db.meta.row()); };
    checkBody(checker, signature, [&](Lambda& /*function*/) {
        if (outer) standIns = declareOuterVariables(checker, *outer);
        ExprId value =
            purpose.subject ? checkRefinement(checker, decl.node) : checker.check(decl.node, purpose.expected);
        if (purpose.expected)
            checker.solver.unify(checker.body.isTemplate ? checker.body.resultType : checker.typeOf(value),
                                 purpose.expected);
        if (purpose.wantsList) value = convertToList(checker, value, decl.range);
        return checker.coerce(value, checker.body.resultType);
    });
    for (auto [own, original] : standIns) outer->body[original].isUsed |= checker.body[own].isUsed;
}

void checkBody(BodyChecker& checker, llvm::function_ref<TypeId()> type, llvm::function_ref<ExprId(Lambda&)> code) {
    CompilerDB& db = checker.db;
    size_t errorsBefore = db.diagnostics.errorCount();
    BodyChecker* earlier = nullptr;
    checker.statement([&] {
        TypeId signature = type();
        earlier = std::exchange(db.meta.checkers[checker.decl], &checker);
        checker.metaCode.isMetaFunction =
            !db[signature].hasError &&
            llvm::any_of(db[db[signature].row()].args, [&](TypeId entry) { return db.meta.isMetaEntry(entry); });
        checker.body.resultType = db[signature].result();
        auto withKeptVariables = [&](Lambda& function) {
            checker.prompt.declareKeptVariables();
            return code(function);
        };
        return checker.body[defineFunction(checker, signature, db[checker.decl].range, withKeptVariables)].code;
    });
    db.meta.checkers[checker.decl] = earlier;
    finishBody(checker, errorsBefore);
}

ExprId checkDefinition(BodyChecker& checker, TypeId result) {
    CompilerDB& db = checker.db;
    if (db[checker.decl].modifiers.isExtern) return checkExternCall(checker, checker.body[checker.scopes.function()]);
    if (isAtPrompt(checker)) return checkInput(checker);
    NodeId definition = db.decls.definitionOf(checker.decl);
    return db[checker.decl].kind == DeclKind::Function ? checkBranch(checker, definition, result)
                                                       : checker.checkAs(definition, result);
}

} // namespace jade

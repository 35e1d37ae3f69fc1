// Slots, and the members of a running blueprint. See slots.h.

#include "frontend/check/blueprints/slots.h"

#include "frontend/check/blueprint_values.h"
#include "frontend/check/blueprints/blueprint_state.h"
#include "frontend/check/check_body.h"
#include "frontend/check/checks.h"
#include "frontend/check/forms/arguments.h"
#include "frontend/check/forms/blocks.h"
#include "frontend/check/forms/branches.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/lambdas.h"
#include "frontend/check/forms/members.h"
#include "frontend/check/forms/names.h"
#include "frontend/check/inference/conversions.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// Checks the code of a slot that has no written type, only to learn that type.
TypeId inferTypeOfSlotCode(BodyChecker& checker) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    const Decl& slot = db[checker.decl];
    size_t errorsBefore = db.diagnostics.errorCount();
    SmallVector<VariableId> parts;
    auto ownType = [&] { return checker.types.function({}, checker.fresh(slot.range), Types::EmptyRow); };
    checkBody(checker, ownType, [&](Lambda& /*function*/) {
        for (DeclId sibling : db.blueprints.fieldsOf(slot.parent)) {
            if (sibling == checker.decl) continue;
            // The type of a sub-blueprint's handle depends on all fields, this slot included, so it is not known yet.
            TypeId type = db.signatures.typeOf(sibling);
            bool isPart = db.blueprints.isBlueprint(type) && !db[sibling].modifiers.isComponent;
            if (TypeId signature = db.blueprints.signatureOfSlot(type)) type = signature;
            VariableId variable = checker.scopes.declare(db[sibling].name, isPart ? Types::Error : type, slot.range,
                                                         VariableKind::Parameter);
            body[variable].origin = db[sibling].range;
            if (isPart) parts.push_back(variable);
        }
        return checker.coerce(checker.check(db.decls.definitionOf(checker.decl)), body.resultType);
    });

    const auto* named = llvm::find_if(parts, [&](VariableId part) { return body[part].isUsed; });
    if (named != parts.end() || body.isTemplate) {
        Diagnostic& error = db.report(Diag::CannotInfer, slot.range, fmt::format("the type of `{}`", slot.name));
        if (named != parts.end()) error.note("it names the part `{}`", body[*named].name);
        error.fix("write the type, as in `start: () ->{{Console}} () = ...`");
    }
    TypeId type = checker.solver.resolve(body.resultType);
    if (db.diagnostics.errorCount() > errorsBefore || db[type].hasError) return Types::Error;
    if (db[type].kind != TypeKind::Function) {
        db.report(Diag::InvalidSlot, slot.range, slot.name, "takes a top-level function or a lambda");
        return Types::Error;
    }
    TypeId result = db[type].result() == Types::Never ? Types::Unit : db[type].result();
    return checker.types.function(db[type].parameters(), result, db[type].row());
}

/// The name under which a slot's code is serialised. `named` is the top-level function, and is absent for a lambda.
std::string nameOfSlotCode(BodyChecker& checker, DeclId field, TypeId owner, DeclId named, SourceRange range) {
    CompilerDB& db = checker.db;
    const Decl& origin = db[named ? named : checker.decl];
    StringRef module = db[origin.module].name;
    if (named) return fmt::format("{}::{}", module, origin.name);
    if (origin.kind == DeclKind::Field) return fmt::format("{}::{}.{}", module, db[origin.parent].name, origin.name);
    return fmt::format("{}::{}.{}@{}", module, db[db[owner].decl].name, db[field].name,
                       db.sources.position(range.begin).line);
}

/// Declares the parameters of the slot's written `signature`, and checks its lambda or the call of its named function.
ExprId checkSlotCode(BodyChecker& checker, NodeId node, TypeId signature, Lambda& function) {
    CompilerDB& db = checker.db;
    SourceRange range = checker.rangeOf(node);
    auto lambda = db.tree.tryAs<ast::Lambda>(node);
    ArrayRef<TypeId> parameters = db[signature].parameters();
    if (lambda && lambda->parameters.size() != parameters.size()) {
        reportLambdaArity(checker, *lambda, signature);
        return checker.error(range);
    }
    Arguments passed;
    for (auto [position, parameter] : llvm::enumerate(parameters)) {
        TypeId type = checker.types.withoutMode(parameter);
        NodeId declaration = lambda ? lambda->parameters[position] : NodeId();
        NodeId name = ast::declaredName(db.tree, declaration);
        NodeId annotation = ast::declaredType(db.tree, declaration);
        if (annotation && !checker.solver.unify(checker.resolveType(annotation), type))
            reportMismatch(checker, checker.rangeOf(annotation), type, checker.resolveType(annotation));
        function.parameters.push_back(checker.scopes.declare(name ? db[name].text : "", type,
                                                             name ? checker.rangeOf(name) : range,
                                                             kindOfParameter(checker.types, parameter)));
        if (!lambda)
            passed.push_back({.checked = checker.scopes.use(function.parameters.back(), range),
                              .isImplicit = checker.types.isInout(parameter)});
    }
    if (lambda)
        return checkLambdaCode(checker, *lambda, ArrayRef(function.parameters).take_back(parameters.size()),
                               db[signature].result());
    Entity named = entityOf(checker, node).value_or(Entity());
    if (db.modules.isMain(named.decl)) db.report(Diag::MainIsNoValue, range);
    return checker.coerce(buildCall(checker, instantiate(checker, {named.decl}, named.typeArguments, range), passed,
                                    range, db[signature].result()),
                          db[signature].result());
}

/// Reads one of the fields that the library's `Running` itself has.
ExprId ownFieldOfRunning(BodyChecker& checker, ExprId instance, StringRef name, SourceRange range) {
    CompilerDB& db = checker.db;
    return buildFieldAt(checker, instance, db[db.decls.memberNamed(db[checker.typeOf(instance)].decl, name)].index,
                        range);
}

/// Reads the value that a field has in the blueprint of a running instance.
ExprId storedField(BodyChecker& checker, ExprId instance, DeclId field, SourceRange range) {
    return buildFieldAt(checker, ownFieldOfRunning(checker, instance, "spec", range), checker.db[field].index, range);
}

/// Reads the handle of the sub-blueprint `name` from a running instance.
ExprId handleOfPart(BodyChecker& checker, ExprId instance, TypeId blueprint, StringRef name, SourceRange range) {
    ExprId handles = ownFieldOfRunning(checker, instance, "handles", range);
    // Meta code finds the handle's type, for each set of the blueprint's type arguments.
    if (checker.db[checker.typeOf(handles)].hasParams && checker.isGeneric()) {
        checker.body.isTemplate = true;
        return checker.error(range);
    }
    ArrayRef<StringRef> names = checker.shape(checker.typeOf(handles)).names;
    if (checker.typeOf(handles) != Types::Error && names.empty())
        checker.db.report(Diag::NotWhileCompiling, range, name)
            .note("its handle's type depends on the type arguments of `{}`", checker.solver.show(blueprint));
    return names.empty() ? checker.error(range)
                         : buildFieldAt(checker, handles, llvm::find(names, name) - names.begin(), range);
}

/// A closure that calls the code of a slot with the running instance as its first argument. `type` is the slot's type.
ExprId boundSlot(BodyChecker& checker, ExprId instance, DeclId field, TypeId type, SourceRange range) {
    CompilerDB& db = checker.db;
    VariableId held = checker.scopes.declareHidden(checker.typeOf(instance), range);
    ExprId binding = bindVariable(checker, held, instance);
    Type sendable = db[db.blueprints.signatureOfSlot(type)];
    sendable.isSend = true;
    ExprId function = forwardingLambda(checker, checker.types.intern(sendable), range, [&](Arguments arguments) {
        arguments.insert(arguments.begin(), {.checked = checker.scopes.use(held, range)});
        return callValue(checker,
                         buildFieldAt(checker, storedField(checker, checker.scopes.use(held, range), field, range),
                                      db[db.decls.memberNamed(db[type].decl, "code")].index, range),
                         std::move(arguments), range);
    });
    return checker.sequence({binding, function}, range);
}

} // namespace

TypeId inferSlotSignature(CompilerDB& db, DeclId field) {
    Body discarded;
    BodyChecker checker(db, field, discarded);
    return inferTypeOfSlotCode(checker);
}

ExprId checkSlotValue(BodyChecker& checker, DeclId field, TypeId owner, TypeId type, NodeId node) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    TypeId signature = db.blueprints.signatureOfSlot(type);
    SourceRange range = checker.rangeOf(node);
    TypeId code = db[type].args[0];
    auto named = db[node].kind == NodeKind::Lambda ? std::nullopt : entityOf(checker, node);
    if (db[node].kind != NodeKind::Lambda && (!named || db[named->decl].kind != DeclKind::Function)) {
        if (!named || !db[named->decl].modifiers.isBroken)
            db.report(Diag::InvalidSlot, range, db[field].name, "takes a top-level function or a lambda")
                .note("a blueprint holds no closure, so that it can be serialised");
        return checker.error(range);
    }

    LambdaId lambda = defineFunction(checker, code, range, [&](Lambda& function) {
        function.parameters.push_back(checker.scopes.declareHidden(db[code].args[0], range, VariableKind::Parameter));
        for (DeclId sibling : named ? ArrayRef<DeclId>() : db.blueprints.fieldsOf(db[owner].decl)) {
            VariableId variable = checker.scopes.declare(db[sibling].name, Types::Unit, range, VariableKind::Parameter);
            body[variable].origin = db[sibling].range;
            checker.blueprints.instanceOfSibling[variable] = function.parameters[0];
        }
        return checkSlotCode(checker, node, signature, function);
    });
    for (VariableId captured : body[lambda].captures)
        db.report(Diag::InvalidSlot, range, db[field].name, fmt::format("cannot capture `{}`", body[captured].name))
            .note("a slot gets its data from its parameters and its sibling fields")
            .fix("give the blueprint a field for it");
    checkParameterNamesOfSlot(db, body, lambda, field);
    ExprId function = closureOf(checker, lambda);

    std::string name = nameOfSlotCode(checker, field, owner, named ? named->decl : DeclId(), range);
    return buildCall(checker, {db.library.item(LibraryItem::SlotOf), {code}},
                     {{.checked = checker.text(db.tree.strings().save(name), range)}, {.checked = function}}, range);
}

ExprId checkRunningMember(BodyChecker& checker, ExprId instance, StringRef name, SourceRange range) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    const Type& running = db[checker.typeOf(instance)];
    if (!db.is(checker.typeOf(instance), LibraryItem::Running) || db[running.decl].module == db[checker.decl].module)
        return {};
    TypeId blueprint = solver.resolve(running.args[0]);
    if (solver.hidesRealType(blueprint) && solver.findMembers(checker.typeOf(instance), name, checker.decl).empty())
        blueprint = solver.exposed(blueprint);
    DeclId field = db.blueprints.isBlueprint(blueprint) ? db.decls.memberNamed(db[blueprint].decl, name) : DeclId();
    if (!field) return {};
    if (!db.decls.isLibrary(checker.decl)) requireVisible(checker, field, range);

    TypeId type = checker.types.substitute(db.signatures.typeOf(field), db[blueprint].args);
    if (db.blueprints.isBlueprint(type) && !db[field].modifiers.isComponent)
        return handleOfPart(checker, instance, blueprint, name, range);
    return db.blueprints.signatureOfSlot(type) ? boundSlot(checker, instance, field, type, range)
                                               : storedField(checker, instance, field, range);
}

} // namespace jade

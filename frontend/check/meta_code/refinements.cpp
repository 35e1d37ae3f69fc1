// Refinements, and the meta records that they give. See refinements.h.

#include "frontend/check/meta_code/refinements.h"

#include "frontend/check/forms/arguments.h"
#include "frontend/check/forms/branches.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/lambdas.h"
#include "frontend/check/forms/names.h"
#include "frontend/check/inference/mentions.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/meta_code/descriptors.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// The typefn that the head of a refinement names. Absent after an error.
std::optional<Entity> findTypefnOfRefinement(BodyChecker& checker, NodeId head) {
    CompilerDB& db = checker.db;
    SourceRange range = checker.rangeOf(head);
    if (db.mentions.isCursor(db[head].text)) offerRefinements(checker);
    auto entity = db[head].kind == NodeKind::Name && !db.names.lookup(checker.decl, db[head].text)
                      ? std::nullopt
                      : entityOf(checker, head);
    if (entity && db[entity->decl].modifiers.isBroken) return std::nullopt;
    if (!entity || !db[entity->decl].modifiers.isTypefn) {
        Diagnostic& unknown = db.report(Diag::UnknownRefinement, range, db.sources.text(range))
                                  .note("a refinement is `Own`, `Memory`, `Drop`, `Create`, `Share`, or a `typefn` "
                                        "that gives a `MetaRecord`");
        SmallVector<StringRef> names{"Own", "Memory", "Drop", "Create", "Share"};
        names.append(db.names.visibleNames(checker.decl));
        if (!entity) unknown.suggest(db[head].text, names);
        return std::nullopt;
    }

    if (db[db.signatures.typeOf(entity->decl)].hasError) return std::nullopt;
    return entity;
}

/// The type of descriptor through which a typefn takes the subject. Reports an error and is absent if it cannot refine
/// the subject.
TypeId descriptorForTypefn(BodyChecker& checker, DeclId id, SourceRange range) {
    CompilerDB& db = checker.db;
    const Decl& typefn = db[id];
    auto fits = [&](TypeId descriptor) { return fitsSubject(checker, id, descriptor); };
    const Decl& subject = db[checker.refinement.subject];
    TypeId descriptor = db.meta.descriptorFor(checker.refinement.subject);
    if (subject.isDataType() && !fits(descriptor)) descriptor = db.library.type(LibraryItem::TypeDescriptor);
    std::string fitting = db.meta.listSubjects([&](TypeId other) {
        return fits(other) || (db.meta.describesType(other) && fits(db.library.type(LibraryItem::TypeDescriptor)));
    });
    if (fitting.empty() || db[db.signatures.typeOf(id)].result() != db.library.type(LibraryItem::MetaRecord)) {
        db.report(Diag::InvalidTypefn, range, typefn.name, "as a refinement")
            .note("a refinement takes a descriptor first, such as a `StructInfo`, and gives a `MetaRecord`");
        return {};
    }
    if (!descriptor || !fits(descriptor)) {
        db.report(Diag::MisplacedRefinement, range, typefn.name, fitting)
            .label(subject.range, "it refines this {}",
                   subject.kind == DeclKind::Struct && !subject.modifiers.isBlueprint
                       ? "struct"
                       : db.decls.describe(checker.refinement.subject));
        return {};
    }
    return descriptor;
}

/// The function type that is written for a parameter, behind any aliases, parentheses and refinements.
std::optional<ast::FunctionType> writtenFunctionTypeOf(BodyChecker& checker, DeclId parameter) {
    CompilerDB& db = checker.db;
    NodeId node = ast::declaredType(db.tree, db[parameter].node);
    for (DeclId scope = parameter;;) {
        if (db[node].kind == NodeKind::Name || db[node].kind == NodeKind::Path) {
            scope = db.names.resolve(node, scope);
            if (db[scope].kind != DeclKind::Alias && db[scope].kind != DeclKind::Parameter) return std::nullopt;
            node = db.decls.definitionOf(scope);
        } else if (auto paren = db.tree.tryAs<ast::Paren>(node)) {
            node = paren->inner;
        } else if (auto refined = db.tree.tryAs<ast::Refined>(node)) {
            node = refined->type;
        } else if (auto bracket = db.tree.tryAs<ast::Bracket>(node)) {
            node = bracket->base;
        } else {
            return db.tree.tryAs<ast::FunctionType>(node);
        }
    }
}

} // namespace

ExprId checkMetaRecord(BodyChecker& checker, NodeId node) {
    CompilerDB& db = checker.db;
    auto syntax = db.tree.as<ast::MetaRecord>(node);
    DeclId recordOf = db.library.item(LibraryItem::RecordOf);
    ListExpr labels;
    for (NodeId item : syntax.labels) {
        auto entry = db.tree.tryAs<ast::Labeled>(item);
        if (!entry) return checker.error(syntax.range);
        Instance label = instantiate(checker, {db.library.item(LibraryItem::Label)}, {}, entry->range);
        ExprId key = checker.text(db[entry->label].text, checker.rangeOf(entry->label));
        labels.items.push_back(buildCall(checker, label, {{.checked = key}, {entry->value}}, entry->range));
    }
    ExprId list = checker.body.add(db.signatures.typeOf(db[recordOf].members[0]), syntax.range, std::move(labels));
    return buildCall(checker, {recordOf}, {{.checked = list}}, syntax.range);
}

ExprId checkRefinement(BodyChecker& checker, NodeId node) {
    CompilerDB& db = checker.db;
    if (db[node].kind == NodeKind::Error) return checker.error(checker.rangeOf(node));
    if (db[node].kind == NodeKind::MetaRecord) return checkMetaRecord(checker, node);
    auto [head, given] = splitConstructor(db.tree, node);
    SourceRange range = checker.rangeOf(head);
    auto entity = findTypefnOfRefinement(checker, head);
    TypeId descriptor = entity ? descriptorForTypefn(checker, entity->decl, range) : TypeId();
    if (!descriptor) return checker.error(range);

    checker.refinement.typefn = entity->decl;
    DeclId subject = checker.refinement.subject;
    int64_t id =
        db[subject].isDataType() ? db.meta.numbering.of(db.signatures.typeOf(subject)) : db.meta.numbering.of(subject);
    Arguments arguments = writtenArguments(given);
    arguments.insert(arguments.begin(),
                     {.checked = descriptorValue(checker, descriptor, id, range), .isImplicit = true});
    return buildCall(checker, instantiate(checker, {entity->decl}, entity->typeArguments, range), arguments,
                     checker.rangeOf(node));
}

bool fitsSubject(BodyChecker& checker, DeclId typefn, TypeId descriptor) {
    CompilerDB& db = checker.db;
    if (db[typefn].members.empty()) return false;
    Solver probe(db);
    Instance instance{typefn, probe.freshArguments(typefn, {})};
    return probe.unify(checker.types.substitute(db.signatures.typeOf(db[typefn].members[0]), instance.args),
                       descriptor) &&
           llvm::none_of(probe.obligationsOf(instance, {}), [&](const Obligation& obligation) {
               return probe.solve(obligation.type, obligation.bound) == Verdict::No;
           });
}

ExprId checkBareFunction(BodyChecker& checker, NodeId node, DeclId parameter, TypeId type) {
    CompilerDB& db = checker.db;
    if (checker.shape(type).kind != TypeKind::Function || db[node].kind == NodeKind::Lambda) return {};
    auto signature = writtenFunctionTypeOf(checker, parameter);
    ArrayRef<NodeId> inputs = signature ? ArrayRef<NodeId>(signature->parameters) : ArrayRef<NodeId>();
    if (inputs.empty() || llvm::any_of(inputs, [&](NodeId input) { return db[input].kind != NodeKind::Labeled; }))
        return {};

    // The name of a function is passed as it is.
    auto nameOf = [&](NodeId input) { return db[db.tree.as<ast::Labeled>(input).label].text; };
    bool isInput = llvm::any_of(inputs, [&](NodeId input) { return nameOf(input) == db[node].text; });
    DeclId named = db[node].kind == NodeKind::Path               ? db.names.resolve(node, checker.decl)
                   : db[node].kind == NodeKind::Name && !isInput ? db.names.lookup(checker.decl, db[node].text)
                                                                 : DeclId();
    if (named && db[named].kind == DeclKind::Function) return {};

    type = checker.solver.shallow(type);
    LambdaId lambda = defineFunction(checker, type, checker.rangeOf(node), [&](Lambda& function) {
        for (auto [input, inputType] : llvm::zip(inputs, db[type].parameters())) {
            function.parameters.push_back(
                checker.scopes.declare(nameOf(input), inputType, checker.rangeOf(node), VariableKind::Parameter));
            checker.body[function.parameters.back()].origin = checker.rangeOf(db.tree.as<ast::Labeled>(input).label);
        }
        return checkBranch(checker, node, db[type].result());
    });
    return closureOf(checker, lambda);
}

} // namespace jade

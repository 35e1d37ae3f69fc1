// Hands each question of meta code to its method, and answers those about declarations, values and diagnostics.

#include "frontend/check/blueprint_values.h"
#include "frontend/check/context_entries.h"
#include "frontend/meta/query.h"
#include "frontend/syntax/views.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringSwitch.h>

namespace jade {

ValueId Meta::answer(ValueId asked) { return Query(*this, asked).answer(); }

ValueId Query::answer() {
    static constexpr std::array Methods{
#define JADE_QUESTION(name, ...) &Query::name,
#include "frontend/meta/questions.def"
    };
    size_t position = questions::positionOf(values_, asked_);
    const questions::Question& question = questions::at(position);
    bool isOnSetup = question.dependsOn == questions::DependsOn::Setup;
    if (isOnSetup || question.dependsOn == questions::DependsOn::Program) {
        db_.libraryReads.noteOpenList();
        meta_.noteProgramIsRead(isOnSetup ? ProgramRead::Setup : ProgramRead::Anything);
    }
    for (auto [index, parameter] : llvm::enumerate(question.parameters()))
        if (!fits(argument(index), parameter.check))
            return refuse(fmt::format("it has asked for `{}` with a handle that does not fit", question.name));
    return (this->*Methods[position])();
}

ValueId Query::refuse(const std::string& reason) {
    db_.report(Diag::MetaFailed, {}, reason);
    return {};
}

StringRef Query::kindOf(DeclId decl) const {
    DeclKind kind = db_[decl].kind;
    if (kind == DeclKind::Provide || kind == DeclKind::Alias) return kind == DeclKind::Alias ? "alias" : "provide";
    return kind == DeclKind::Struct && !db_[decl].modifiers.isBlueprint ? "struct"
           : kind == DeclKind::Newtype                                  ? "newtype"
                                                                        : db_.decls.describe(decl);
}

ValueId Query::declaration() {
    auto asked = declAt(0);
    const Decl& decl = db_[asked];
    auto flag = [&](bool isSet) { return values_.truth(isSet); };
    bool hasValue = decl.kind == DeclKind::Function || decl.kind == DeclKind::Parameter;
    return values_.record(
        {{"kind", values_.text(kindOf(asked))},
         {"name", values_.text(decl.name)},
         {"module", values_.text(db_[decl.module].name)},
         {"parent", id(decl.parent)},
         {"index", values_.integer(decl.index)},
         {"members", ids(decl.members)},
         {"generics", ids(decl.generics)},
         {"hasDefinition", flag(decl.kind == DeclKind::Field ? db_.blueprints.hasDefault(asked)
                                                             : hasValue && db_.decls.definitionOf(asked))},
         {"isPrivate", flag(decl.modifiers.isPrivate)},
         {"isVar", flag(decl.modifiers.isVar)},
         {"isPublic", flag(decl.modifiers.isPublic)},
         {"isComponent", flag(decl.modifiers.isComponent)},
         {"base", id(db_.blueprints.baseOf(asked))},
         {"isInout", flag(decl.modifiers.isInout)},
         {"isOwn", flag(decl.modifiers.isOwn)},
         {"isPhantom", flag(decl.modifiers.isPhantom || decl.modifiers.isRow)}});
}

ValueId Query::declaredType() {
    TypeId type = db_.types.withoutMode(db_.signatures.typeOf(declAt(0)));
    return db_[type].hasError ? ValueId() : id(type);
}

ValueId Query::requirements() {
    auto protocol = declAt(0);
    TypeList all = db_.signatures.withRequirements(db_.signatures.typeOf(protocol),
                                                   db_.signatures.typeOf(db_[protocol].generics[0]));
    return ids(llvm::map_range(llvm::drop_begin(all), [&](TypeId required) { return db_[required].decl; }));
}

ValueId Query::record() {
    meta_.noteProgramIsRead(meta_.programReadBy(declAt(0)));
    return meta_.recordOf(declAt(0));
}

ValueId Query::policies() {
    SmallVector<ValueId> all;
    for (NodeId refinement : db_.decls.refinementsOf(declAt(0))) {
        auto [name, arguments] = ast::splitCall(db_.tree, refinement);
        if (db_.policies.isPolicy(refinement) && arguments.size() == 1)
            all.push_back(values_.tuple({values_.text(db_[name].text), values_.text(db_[arguments[0]].text)}));
    }
    return tuples({db_.library.strType(), db_.library.strType()}, all);
}

ValueId Query::intern() { return id(argument(0)); }

/// `Meta::call` runs a function only once for the same arguments, and a closure's captured values are part of those.
ValueId Query::remembered() {
    ValueId work = argument(0);
    return meta_.call({db_.library.item(LibraryItem::CallRemembered), {db_[values_[work].type].result()}}, work);
}

ValueId Query::value() {
    return values_[valueAt(0)].type == typeAt(1) ? valueAt(0)
                                                 : refuse("a label's value is not of the type that it claims");
}

ValueId Query::valueField() { return id(values_.fieldOf(valueAt(0), textAt(1))); }

ValueId Query::showValue() {
    return values_.tuple({values_.text(values_.show(valueAt(0))), id(values_[valueAt(0)].type)});
}

ValueId Query::wiring() {
    auto field = declAt(0);
    auto literal = db_.tree.tryAs<ast::StructLiteral>(db_.decls.definitionOf(field));
    SmallVector<ValueId> pairs;
    for (NodeId item : literal ? literal->fields : ast::Nodes()) {
        auto given = db_.tree.as<ast::Labeled>(item);
        NodeId label = given.label;
        NodeId value = given.value;
        DeclId sibling =
            db_[value].kind == NodeKind::Name ? db_.decls.memberNamed(db_[field].parent, db_[value].text) : DeclId();
        if (sibling && sibling != field)
            pairs.push_back(values_.tuple({values_.text(db_[label].text), values_.text(db_[value].text)}));
    }
    return tuples({db_.library.strType(), db_.library.strType()}, pairs);
}

ValueId Query::slotParameters() {
    auto field = declAt(0);
    TypeId signature = db_.blueprints.signatureOfSlot(db_.signatures.typeOf(field));
    SmallVector<StringRef> names(signature ? db_[signature].parameters().size() : 0);
    auto takeFrom = [&](ast::Nodes parameters) {
        for (auto [name, parameter] : llvm::zip(names, parameters)) {
            auto labeled = db_.tree.tryAs<ast::Labeled>(parameter);
            NodeId written = labeled ? labeled->label : ast::declaredName(db_.tree, parameter);
            if (name.empty() && written) name = db_[written].text;
        }
    };
    if (auto type = db_.tree.tryAs<ast::FunctionType>(ast::declaredType(db_.tree, db_[field].node)))
        takeFrom(type->parameters);
    NodeId code = signature ? db_.decls.definitionOf(field) : NodeId();
    if (auto lambda = db_.tree.tryAs<ast::Lambda>(code)) takeFrom(lambda->parameters);
    if (code && (db_[code].kind == NodeKind::Name || db_[code].kind == NodeKind::Path))
        if (auto function = db_.tree.tryAs<ast::Function>(db_[db_.names.resolve(code, db_[field].module)].node))
            takeFrom(function->parameters);
    return values_.list(db_.library.strType(),
                        llvm::map_to_vector(names, [&](StringRef name) { return values_.text(name); }));
}

/// The checker declares each field that a slot's default may name as a parameter of the type `()`.
ValueId Query::siblingsUsed() {
    auto field = declAt(0);
    SmallVector<ValueId> names;
    if (db_.decls.definitionOf(field))
        for (const Variable& variable : db_.bodies.of(field).variables)
            if (variable.isUsed && variable.kind == VariableKind::Parameter && variable.type == Types::Unit &&
                db_.decls.memberNamed(db_[field].parent, variable.name))
                names.push_back(values_.text(variable.name));
    return values_.list(db_.library.strType(), names);
}

ValueId Query::computedFrom() {
    auto field = declAt(0);
    ArrayRef<DeclId> overrides = overridesInForce(db_, field);
    SmallVector<DeclId> code(overrides);
    if (overrides.empty() || db_.blueprints.pathSetBy(overrides[0]).size() > 1) code.push_back(field);
    SmallVector<ValueId> names;
    for (DeclId part : code)
        for (DeclId sibling : db_.blueprints.siblingsNamedBy(part)) names.push_back(values_.text(db_[sibling].name));
    SmallVector<ValueId> paths;
    for (DeclId setting : hasComputedOverride(db_, field) ? overrides : ArrayRef<DeclId>())
        if (!db_.decls.isLibrary(setting)) paths.push_back(values_.text(pathTextOf(db_, setting)));
    return values_.tuple({values_.list(db_.library.strType(), names), values_.list(db_.library.strType(), paths)});
}

ValueId Query::partsEntered() {
    SmallVector<ValueId> entries;
    for (const EnteredPart& entry : partsEnteredBy(db_, declAt(0)))
        entries.push_back(values_.tuple({values_.text(entry.part), id(entry.row), place(entry.range)}));
    return tuples({db_.library.strType(), Types::I64, Types::I64}, entries);
}

ValueId Query::modules() { return ids(db_.modules.programModules()); }

/// An error about the declaration that is being refined stands at that refinement.
ValueId Query::report() {
    auto subject = declAt(0);
    SourceRange at = subject && !db_.decls.isLibrary(subject)
                         ? db_[subject].range
                         : SourceRange{uint32_t(numberAt(1) >> 32), uint32_t(numberAt(1))};
    SourceRange cause = meta_.blamedFor({});
    bool isAtCause = !at || (subject && llvm::any_of(db_.decls.refinementsOf(subject), [&](NodeId refinement) {
                                 return db_[refinement].range.begin == cause.begin;
                             }));
    Diag kind = llvm::StringSwitch<Diag>(textAt(2))
                    .Case("Error", Diag::MetaError)
                    .Case("Warning", Diag::MetaWarning)
                    .Case("UnknownInRule", Diag::UnknownInRule)
                    .Case("DeadConstitution", Diag::DeadConstitution)
                    .Default(Diag::MetaNote);
    Diagnostic& diagnostic = db_.report(kind, isAtCause ? cause : at, textAt(3));
    if (isAtCause) diagnostic.label(at, "declared here");
    for (ValueId note : values_.itemsOf(argument(4))) diagnostic.note("{}", values_[note].bytes);
    for (ValueId fix : values_.itemsOf(argument(5))) diagnostic.fix("{}", values_[fix].bytes);
    return numberAt(6) != 0 ? ValueId() : values_.tuple({});
}

ValueId Query::deferCheck() {
    meta_.deferred_.emplace_back([&meta = meta_, check = argument(0), cause = meta_.blamedFor({})] {
        Meta::Because because(meta, cause, "asked for here");
        meta.call({meta.db_.library.item(LibraryItem::RunDeferred)}, check);
    });
    return values_.tuple({});
}

} // namespace jade

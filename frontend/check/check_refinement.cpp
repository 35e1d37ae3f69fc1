// Refinements: the call of a typefn that each stands for, and the wrapping of a function in its record's consumers.
#include "frontend/check/body_checker.h"

namespace jade {

/// `recordOf([label("key", value), ...])`
ExprId BodyChecker::checkMetaRecord(NodeId node) {
    SourceRange range = rangeOf(node);
    DeclId recordOf = db_.library.item(LibraryItem::RecordOf);
    ExprList labels;
    for (NodeId label : db_[node].children) {
        if (db_[label].kind == NodeKind::Error) return error(range);
        auto [key, value] = db_[label].parts<2>();
        labels.push_back(call(instantiate({db_.library.item(LibraryItem::Label)}, {}, rangeOf(label)),
                              {{.checked = text(db_[key].text, rangeOf(key))}, {value}}, rangeOf(label)));
    }
    return call({recordOf},
                {{.checked = add(ExprKind::List, db_.signatures.typeOf(db_[recordOf].members[0]), range, labels)}},
                range);
}

ExprId BodyChecker::checkRefinement(NodeId node) {
    const Node& syntax = db_[node];
    if (syntax.kind == NodeKind::Error) return error(syntax.range);
    if (syntax.kind == NodeKind::MetaRecord) return checkMetaRecord(node);
    bool hasArguments = syntax.kind == NodeKind::Call || syntax.kind == NodeKind::StructLiteral;
    NodeId head = hasArguments ? syntax.children[0] : node;
    SourceRange range = rangeOf(head);
    if (db_.mentions.isCursor(db_[head].text)) offerRefinements();
    auto entity =
        db_[head].kind == NodeKind::Name && !db_.names.lookup(decl_, db_[head].text) ? std::nullopt : entityOf(head);
    if (entity && db_[entity->decl].modifiers.isBroken) return error(range);
    if (!entity || !db_[entity->decl].modifiers.isTypefn) {
        Diagnostic& unknown = db_.report(Diag::UnknownRefinement, range, db_.sources.text(range))
                                  .note("a refinement is `Own`, `Memory`, `Drop`, `Create`, `Share`, or a `typefn` "
                                        "that gives a `MetaRecord`");
        SmallVector<StringRef> names{"Own", "Memory", "Drop", "Create", "Share"};
        names.append(db_.names.visibleNames(decl_));
        if (!entity) unknown.suggest(db_[head].text, names);
        return error(range);
    }

    const Decl& typefn = db_[entity->decl];
    if (db_[db_.signatures.typeOf(entity->decl)].hasError) return error(range);
    auto fits = [&](TypeId descriptor) { return fitsSubject(entity->decl, descriptor); };
    const Decl& subject = db_[subject_];
    TypeId descriptor = db_.meta.descriptorFor(subject_);
    if (subject.isDataType() && !fits(descriptor)) descriptor = db_.library.type(LibraryItem::TypeDescriptor);
    std::string fitting = db_.meta.listSubjects([&](TypeId other) {
        return fits(other) || (db_.meta.describesType(other) && fits(db_.library.type(LibraryItem::TypeDescriptor)));
    });
    if (fitting.empty() ||
        db_[db_.signatures.typeOf(entity->decl)].result() != db_.library.type(LibraryItem::MetaRecord)) {
        db_.report(Diag::InvalidTypefn, range, typefn.name, "as a refinement")
            .note("a refinement takes a descriptor first, such as a `StructInfo`, and gives a `MetaRecord`");
        return error(range);
    }
    if (!descriptor || !fits(descriptor)) {
        db_.report(Diag::MisplacedRefinement, range, typefn.name, fitting)
            .label(subject.range, "it refines this {}",
                   subject.kind == DeclKind::Struct && !subject.modifiers.isBlueprint ? "struct"
                                                                                      : db_.decls.describe(subject_));
        return error(range);
    }
    typefn_ = entity->decl;
    Arguments arguments = written(hasArguments ? syntax.children.drop_front() : ArrayRef<NodeId>());
    arguments.insert(arguments.begin(),
                     {.checked = describe(descriptor,
                                          subject.isDataType() ? db_.meta.numbering.of(db_.signatures.typeOf(subject_))
                                                               : db_.meta.numbering.of(subject_),
                                          range),
                      .isImplicit = true});
    return call(instantiate({typefn_}, entity->typeArguments, range), arguments, syntax.range);
}

bool BodyChecker::fitsSubject(DeclId typefn, TypeId descriptor) {
    if (db_[typefn].members.empty()) return false;
    Solver probe(db_);
    Instance instance{typefn, probe.freshArguments(typefn, {})};
    return probe.unify(types_.substitute(db_.signatures.typeOf(db_[typefn].members[0]), instance.args), descriptor) &&
           llvm::none_of(probe.obligationsOf(instance, {}), [&](const Obligation& obligation) {
               return probe.solve(obligation.type, obligation.bound) == Verdict::No;
           });
}

ExprId BodyChecker::checkBareFunction(NodeId node, DeclId parameter, TypeId type) {
    if (shape(type).kind != TypeKind::Function || db_[node].kind == NodeKind::Lambda) return {};
    NodeId written = db_[db_[parameter].node].children[1];
    for (DeclId scope = parameter; db_[written].kind != NodeKind::FunctionType;) {
        NodeKind kind = db_[written].kind;
        if (kind == NodeKind::Name || kind == NodeKind::Path)
            scope = db_.names.resolve(written, scope);
        else if (kind != NodeKind::Paren && kind != NodeKind::Refined && kind != NodeKind::Bracket)
            return {};
        if (db_[scope].kind != DeclKind::Alias && db_[scope].kind != DeclKind::Parameter) return {};
        written =
            kind == NodeKind::Name || kind == NodeKind::Path ? db_.decls.definitionOf(scope) : db_[written].children[0];
    }
    ArrayRef<NodeId> inputs = db_.tree.items(db_[written].children[0]);
    if (inputs.empty() || llvm::any_of(inputs, [&](NodeId input) { return db_[input].kind != NodeKind::Labeled; }))
        return {};
    auto nameOf = [&](NodeId input) { return db_[db_[input].children[0]].text; };
    bool isInput = llvm::any_of(inputs, [&](NodeId input) { return nameOf(input) == db_[node].text; });
    DeclId named = db_[node].kind == NodeKind::Path               ? db_.names.resolve(node, decl_)
                   : db_[node].kind == NodeKind::Name && !isInput ? db_.names.lookup(decl_, db_[node].text)
                                                                  : DeclId();
    if (named && db_[named].kind == DeclKind::Function) return {};

    type = solver_.shallow(type);
    LambdaId lambda = defineFunction(type, rangeOf(node), [&](Lambda& function) {
        for (auto [input, inputType] : llvm::zip(inputs, db_[type].parameters())) {
            function.parameters.push_back(declare(nameOf(input), inputType, rangeOf(node), VariableKind::Parameter));
            body_[function.parameters.back()].origin = rangeOf(db_[input].children[0]);
        }
        return checkBranch(node, db_[type].result());
    });
    return closureOf(lambda);
}

/// `callThrough(first, (inout arguments) => callThrough(second, ..., &arguments), &arguments)`, with the written code
/// innermost.
ExprId BodyChecker::checkWrapper(ArrayRef<ValueId> consumers, const Lambda& function) {
    const Decl& decl = db_[decl_];
    SourceRange range = rangeOf(db_[decl.node].children[6]);
    auto refuse = [&](ValueId consumer) -> Diagnostic& {
        return db_.report(Diag::CannotWrap, range, db_.printer.show(db_[consumer].type), decl.name);
    };
    if (db_.modules.isMain(decl_)) {
        refuse(consumers[0]).fix("move its code into another function, and refine that");
        return checkDefinition(body_.resultType);
    }
    ExprList operands;
    for (VariableId parameter : function.parameters) {
        operands.push_back(use(parameter, range));
        TypeId type = body_[parameter].type;
        // What is moved into the call is there only once.
        if (body_[parameter].kind == VariableKind::OwnParameter && !db_.markers.isCopyable(type))
            operands.back() =
                call({db_.decls.memberNamed(db_.items.option, "Some"), {type}}, {{.checked = operands.back()}}, range);
    }
    TypeId tuple = types_.make(TypeKind::Tuple,
                               TypeList(llvm::map_range(operands, [&](ExprId operand) { return typeOf(operand); })));
    TypeId row = db_[function.type].row();
    TypeId next = types_.function(types_.make(TypeKind::Inout, tuple), body_.resultType, row);
    DeclId protocol = db_.library.item(LibraryItem::MetaConsumer);
    auto layers = [&](this auto& self, ArrayRef<ValueId> rest, VariableId arguments) -> ExprId {
        if (rest.empty()) return callUnwrapped(arguments, function.parameters);
        TypeId consumer = db_[rest[0]].type;
        ExprId inner = forwarder(
            next, range, [&](Arguments given) { return self(rest.drop_front(), body_[given[0].checked].variable); });
        if (solver_.solve(consumer, types_.nominal(protocol, {tuple, body_.resultType, row})) == Verdict::No) {
            Diagnostic& wrong =
                refuse(rest[0]).note("the function would need a `MetaConsumer[{}, {}, {}]`", db_.printer.show(tuple),
                                     db_.printer.show(body_.resultType), db_.printer.show(row));
            for (DeclId provide : db_.provides.matching(consumer, protocol))
                wrong.label(db_[provide].range, "it provides this");
            return error(range);
        }
        Instance through{db_.library.item(LibraryItem::CallThrough),
                         {types_.nominal(decl_, typeArguments()), consumer, tuple, body_.resultType, row}};
        return call(through,
                    {{.checked = knownValue(rest[0], range)},
                     {.checked = text(decl.name, range)},
                     {.checked = inner},
                     {.checked = use(arguments, range), .isImplicit = true}},
                    range);
    };
    VariableId arguments = hidden(tuple, range, VariableKind::Var);
    operands.push_back(layers(consumers, arguments));
    ExprId id = add(ExprKind::Lend, body_.resultType, range, operands);
    body_[id].variable = arguments;
    return id;
}

ExprId BodyChecker::callUnwrapped(VariableId arguments, ArrayRef<VariableId> parameters) {
    Decl inner = db_[decl_];
    SourceRange range = rangeOf(db_[inner.node].children[6]);
    inner.parent = decl_;
    inner.name = "body";
    Arguments given;
    for (auto [position, parameter] : llvm::enumerate(parameters)) {
        TypeId type = db_[body_[arguments].type].args[position];
        ExprId part = add(ExprKind::Field, type, range, use(arguments, range));
        body_[part].index = position;
        if (type != body_[parameter].type)
            part = call({db_.library.item(LibraryItem::TakeArgument), {body_[parameter].type}},
                        {{.checked = part, .isImplicit = true}}, range);
        given.push_back({.checked = part, .isImplicit = true});
    }
    DeclId wrapped = db_.decls.addUnnamed(std::move(inner));
    db_.stableNames.nameGeneratedInCode(wrapped, typeArguments());
    return call({wrapped, typeArguments()}, given, range);
}

} // namespace jade

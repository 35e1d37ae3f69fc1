// Blueprints: construction, profiles, slots, and the members of a running one.
#include "frontend/check/blueprint_values.h"
#include "frontend/check/body_checker.h"
#include "frontend/check/checks.h"

namespace jade {

void BodyChecker::runBlueprintPart() {
    const Decl& decl = db_[decl_];
    bool isOverride = decl.kind == DeclKind::Override;
    DeclId field = isOverride ? decl.parent : decl_;
    ArrayRef<NodeId> path = isOverride ? db_.blueprints.pathSetBy(decl_) : ArrayRef<NodeId>();
    // The parameters are the siblings that it names. An override of a part takes the whole value before those.
    SmallVector<DeclId> taken(path.size() > 1 ? 1 : 0, field);
    llvm::append_range(taken, db_.blueprints.siblingsNamedBy(decl_));
    auto signature = [&] {
        TypeList parameters(llvm::map_range(taken, [&](DeclId other) { return db_.signatures.typeOf(other); }));
        return types_.function(parameters, db_.signatures.typeOf(field), Types::EmptyRow);
    };
    checkBody(signature, [&](Lambda& function) {
        for (auto [other, type] : llvm::zip(taken, db_[function.type].parameters())) {
            function.parameters.push_back(
                declare(other == field ? "" : db_[other].name, type, decl.range, VariableKind::Parameter));
            body_[function.parameters.back()].origin = db_[other].range;
        }
        for (DeclId other : isOverride ? ArrayRef(taken) : ArrayRef<DeclId>()) requireVisible(other, decl.range);
        if (isOverride && path.size() == 1) requireVisible(field, decl.range);
        if (isOverride && !mayBeSet(field, path.size() == 1, path[0])) return error(decl.range);
        if (path.size() <= 1)
            return checkFieldValue(field, db_.signatures.typeOf(db_[field].parent), db_.decls.definitionOf(decl_));
        VariableId changed = hidden(body_.resultType, decl.range, VariableKind::Var);
        ExprList steps{bind(changed, use(function.parameters[0], decl.range))};
        applySetting(changed, path.drop_front(), db_.decls.definitionOf(decl_), steps);
        steps.push_back(use(changed, decl.range));
        return block(steps, true, decl.range);
    });
}

TypeId inferSlotSignature(CompilerDB& db, DeclId field) {
    Body discarded;
    return BodyChecker(db, field, discarded).runSlotInference();
}

TypeId BodyChecker::runSlotInference() {
    const Decl& slot = db_[decl_];
    size_t errorsBefore = db_.diagnostics.errorCount();
    SmallVector<VariableId> parts;
    checkBody([&] { return types_.function({}, fresh(slot.range), Types::EmptyRow); },
              [&](Lambda& /*function*/) {
                  for (DeclId sibling : db_.blueprints.fieldsOf(slot.parent)) {
                      if (sibling == decl_) continue;
                      // The types of the parts' handles follow from those of all fields, this one included.
                      TypeId type = db_.signatures.typeOf(sibling);
                      bool isPart = db_.blueprints.isBlueprint(type) && !db_[sibling].modifiers.isComponent;
                      if (TypeId signature = db_.blueprints.signatureOfSlot(type)) type = signature;
                      VariableId variable =
                          declare(db_[sibling].name, isPart ? Types::Error : type, slot.range, VariableKind::Parameter);
                      body_[variable].origin = db_[sibling].range;
                      if (isPart) parts.push_back(variable);
                  }
                  return coerce(check(db_.decls.definitionOf(decl_)), body_.resultType);
              });
    const auto* named = llvm::find_if(parts, [&](VariableId part) { return body_[part].isUsed; });
    if (named != parts.end() || body_.isTemplate) {
        Diagnostic& error = db_.report(Diag::CannotInfer, slot.range, fmt::format("the type of `{}`", slot.name));
        if (named != parts.end()) error.note("it names the part `{}`", body_[*named].name);
        error.fix("write the type, as in `start: () ->{{Console}} () = ...`");
    }
    TypeId type = solver_.resolve(body_.resultType);
    if (db_.diagnostics.errorCount() > errorsBefore || db_[type].hasError) return Types::Error;
    if (db_[type].kind != TypeKind::Function) {
        db_.report(Diag::InvalidSlot, slot.range, slot.name, "takes a top-level function or a lambda");
        return Types::Error;
    }
    TypeId result = db_[type].result() == Types::Never ? Types::Unit : db_[type].result();
    return types_.function(db_[type].parameters(), result, db_[type].row());
}

/// `{ val a = given; val b = defaultOfB(a); Blueprint(a, b, ["a"]) }`
ExprId BodyChecker::checkBlueprintLiteral(TypeId type, ArrayRef<NodeId> fields, SourceRange range) {
    DeclId blueprint = db_[type].decl;
    ArrayRef<DeclId> all = db_.blueprints.fieldsOf(blueprint);
    SmallVector<VariableId> values(all.size());
    ExprList steps;
    ExprList explicitNames;
    auto define = [&](DeclId field, ExprId value) {
        values[db_[field].index] = hidden(typeOf(value), range);
        steps.push_back(bind(values[db_[field].index], value));
    };

    for (NodeId given : fields) {
        auto [label, value] = db_[given].parts<2>();
        DeclId field = db_.names.mention(rangeOf(label), db_.decls.memberNamed(blueprint, db_[label].text), true);
        if (!llvm::is_contained(all, field)) {
            db_.report(Diag::UnknownLabel, rangeOf(label), fmt::format("`{}`", db_[blueprint].name), "field",
                       db_[label].text)
                .suggest(db_[label].text, db_.decls.memberNames(blueprint));
            return abandon(written(fields), range);
        }
        if (values[db_[field].index]) db_.report(Diag::GivenTwice, rangeOf(label), "field", db_[label].text);
        requireVisible(field, rangeOf(label));
        define(field, checkFieldValue(field, type, value));
        explicitNames.push_back(text(db_[field].name, range));
    }

    // A blueprint that holds itself is reported where it is declared.
    if (llvm::is_contained(constructing_, type)) return error(range);
    constructing_.push_back(type);
    SmallVector<DeclId> open;
    auto valueOfField = [&](this auto& self, DeclId field) -> ExprId {
        if (llvm::is_contained(open, field)) {
            db_.report(Diag::Cycle, db_[field].range, db_[field].name).label(db_[open.back()].range, "by way of this");
            return error(range);
        }
        if (!values[db_[field].index]) {
            open.push_back(field);
            define(field, defaultOf(field, type, self, range));
            open.pop_back();
            // What the library's presets set counts as a default, and so does what is computed from other fields.
            for (DeclId setting : db_[field].members)
                if (!db_.decls.isLibrary(setting) && !hasComputedOverride(db_, field))
                    explicitNames.push_back(text(db_.tree.strings().save(pathTextOf(db_, setting)), range));
        }
        return use(values[db_[field].index], range);
    };
    ExprList operands;
    for (DeclId field : all) operands.push_back(valueOfField(field));
    constructing_.pop_back();
    operands.push_back(add(ExprKind::List, db_.library.listOf(db_.library.strType()), range, explicitNames));
    steps.push_back(add(ExprKind::Aggregate, type, range, operands));
    llvm::append_range(body_[steps.back()].slots, llvm::seq<uint32_t>(operands.size()));
    return block(steps, true, range);
}

ExprId BodyChecker::defaultOf(DeclId field, TypeId owner, llvm::function_ref<ExprId(DeclId)> sibling,
                              SourceRange range) {
    TypeId type = types_.substitute(db_.signatures.typeOf(field), db_[owner].args);
    auto withSiblings = [&](DeclId code, ExprList operands) {
        for (DeclId named : db_.blueprints.siblingsNamedBy(code)) operands.push_back(sibling(named));
        return evaluate(code, owner, operands, range);
    };
    ArrayRef<DeclId> settings = overridesInForce(db_, field);
    ExprId value;
    if (!settings.empty() && db_.blueprints.pathSetBy(settings[0]).size() == 1) {
        value = withSiblings(settings.consume_front(), {});
    } else if (db_.decls.definitionOf(field)) {
        value = withSiblings(field, {});
    } else if (db_.blueprints.isBlueprint(solver_.exposed(type))) {
        // A part without a default stands for a literal in the module of its field.
        DeclId part = shape(type).decl;
        if (!db_.decls.isInSameModule(part, field) && !mayConstruct(part, range)) return error(range);
        value = checkBlueprintLiteral(solver_.exposed(type), {}, range);
    } else {
        if (!db_[type].hasError)
            db_.report(Diag::MissingArgument, range, fmt::format("`{}`", db_[db_[owner].decl].name), "field", "",
                       fmt::format("`{}`", db_[field].name))
                .label(db_[field].range, "declared here");
        return error(range);
    }
    for (DeclId setting : settings) value = withSiblings(setting, {value});
    return value;
}

ExprId BodyChecker::evaluate(DeclId decl, TypeId owner, ArrayRef<ExprId> operands, SourceRange range) {
    ExprId id =
        add(ExprKind::Evaluate, types_.substitute(db_.signatures.typeOf(decl), db_[owner].args), range, operands);
    body_[id].instance = {decl, TypeList(db_[owner].args)};
    llvm::append_range(body_[id].slots, llvm::seq<uint32_t>(operands.size()));
    return id;
}

ExprId BodyChecker::checkFieldValue(DeclId field, TypeId owner, NodeId node) {
    TypeId type = types_.substitute(db_.signatures.typeOf(field), db_[owner].args);
    TypeId signature = db_.blueprints.signatureOfSlot(type);
    // A slot whose type could not be inferred has had its errors.
    if (type == Types::Error && db_[node].kind == NodeKind::Lambda) return error(rangeOf(node));
    if (!signature) return checkAs(node, type);
    SourceRange range = rangeOf(node);
    TypeId code = db_[type].args[0];
    auto named = db_[node].kind == NodeKind::Lambda ? std::nullopt : entityOf(node);
    if (db_[node].kind != NodeKind::Lambda && (!named || db_[named->decl].kind != DeclKind::Function)) {
        if (!named || !db_[named->decl].modifiers.isBroken)
            db_.report(Diag::InvalidSlot, range, db_[field].name, "takes a top-level function or a lambda")
                .note("a blueprint holds no closure, so that it can be serialised");
        return error(range);
    }
    LambdaId lambda = defineFunction(code, range, [&](Lambda& function) {
        function.parameters.push_back(hidden(db_[code].args[0], range, VariableKind::Parameter));
        for (DeclId sibling : named ? ArrayRef<DeclId>() : db_.blueprints.fieldsOf(db_[owner].decl)) {
            VariableId variable = declare(db_[sibling].name, Types::Unit, range, VariableKind::Parameter);
            body_[variable].origin = db_[sibling].range;
            siblings_[variable] = function.parameters[0];
        }
        return checkSlotCode(node, signature, function);
    });
    for (VariableId captured : body_[lambda].captures)
        db_.report(Diag::InvalidSlot, range, db_[field].name, fmt::format("cannot capture `{}`", body_[captured].name))
            .note("a slot gets its data from its parameters and its sibling fields")
            .fix("give the blueprint a field for it");
    checkParameterNamesOfSlot(db_, body_, lambda, field);
    ExprId function = closureOf(lambda);

    const Decl& origin = db_[named ? named->decl : decl_];
    std::string name = named ? fmt::format("{}::{}", db_[origin.module].name, origin.name)
                       : origin.kind == DeclKind::Field
                           ? fmt::format("{}::{}.{}", db_[origin.module].name, db_[origin.parent].name, origin.name)
                           : fmt::format("{}::{}.{}@{}", db_[origin.module].name, db_[db_[owner].decl].name,
                                         db_[field].name, db_.sources.position(range.begin).line);
    return call({db_.library.item(LibraryItem::SlotOf), {code}},
                {{.checked = text(db_.tree.strings().save(name), range)}, {.checked = function}}, range);
}

ExprId BodyChecker::checkSlotCode(NodeId node, TypeId signature, Lambda& function) {
    SourceRange range = rangeOf(node);
    bool isLambda = db_[node].kind == NodeKind::Lambda;
    ArrayRef<NodeId> written = isLambda ? db_.tree.items(db_[node].children[0]) : ArrayRef<NodeId>();
    ArrayRef<TypeId> parameters = db_[signature].parameters();
    if (isLambda && written.size() != parameters.size()) {
        db_.report(Diag::LambdaArity, rangeOf(db_[node].children[0]), counted(parameters.size(), "parameter"),
                   written.size())
            .note("it has to be a `{}`", solver_.show(signature));
        return error(range);
    }
    Arguments passed;
    for (auto [position, parameter] : llvm::enumerate(parameters)) {
        TypeId type = types_.withoutMode(parameter);
        auto [name, annotation] = isLambda ? db_[written[position]].parts<2>() : std::array<NodeId, 2>{};
        if (annotation && !solver_.unify(resolveType(annotation), type))
            reportMismatch(rangeOf(annotation), type, resolveType(annotation));
        function.parameters.push_back(declare(name ? db_[name].text : "", type, name ? rangeOf(name) : range,
                                              kindOfParameter(types_, parameter)));
        if (!isLambda)
            passed.push_back(
                {.checked = use(function.parameters.back(), range), .isImplicit = types_.isInout(parameter)});
    }
    if (isLambda) return checkBranch(db_[node].children[1], db_[signature].result());
    Entity named = entityOf(node).value_or(Entity());
    if (db_.modules.isMain(named.decl)) db_.report(Diag::MainIsNoValue, range);
    return coerce(call(instantiate({named.decl}, named.typeArguments, range), passed, range, db_[signature].result()),
                  db_[signature].result());
}

ExprId BodyChecker::checkProfile(ExprId base, NodeId profile, SourceRange range) {
    TypeId type = reveal(base, body_[base].range);
    if (!db_.blueprints.isBlueprint(type)) {
        if (type != Types::Error)
            db_.report(Diag::InvalidComposition, body_[base].range, solver_.show(type), "it is no blueprint");
        return error(range);
    }
    VariableId changed = hidden(type, range, VariableKind::Var);
    ExprList steps{bind(changed, base)};
    for (NodeId setting : db_[profile].children)
        applySetting(changed, db_[db_[setting].children[0]].children, db_[setting].children[1], steps);
    steps.push_back(use(changed, range));
    return block(steps, true, range);
}

void BodyChecker::applySetting(VariableId target, ArrayRef<NodeId> path, NodeId value, ExprList& steps) {
    SourceRange range = rangeOf(path.front()).to(rangeOf(value));
    auto assignTo = [&](ExprId place, ExprId stored) {
        body_[target].changes.push_back(range.begin);
        steps.push_back(add(ExprKind::Assign, Types::Unit, range, {place, stored}));
        body_[steps.back()].op = Tok::Equal;
    };
    ExprId place = use(target, range);
    for (auto [position, name] : llvm::enumerate(path)) {
        TypeId owner = reveal(place, rangeOf(name));
        ExprId part = owner == Types::Error ? ExprId() : checkField(place, name, rangeOf(name));
        if (!part || body_[part].kind != ExprKind::Field) return reportUnknownMember(owner, name, "field");
        DeclId field = db_[owner].decl ? db_[db_[owner].decl].members[body_[part].index] : DeclId();
        bool isLast = position + 1 == path.size();
        if (field && !mayBeSet(field, isLast, name)) return;
        if (db_.blueprints.isBlueprint(owner) && !db_.decls.isLibrary(decl_)) {
            std::string rest = joined(path.drop_front(position), ".", [&](NodeId step) { return db_[step].text; });
            steps.push_back(markAsSet(db_, body_, place, owner, rest, range));
        }
        if (isLast)
            assignTo(part, db_.blueprints.isBlueprint(owner) ? checkFieldValue(field, owner, value)
                                                             : checkAs(value, typeOf(part)));
        place = part;
    }
}

/// The way to a `var` field may lead through components and sub-blueprints.
bool BodyChecker::mayBeSet(DeclId field, bool isLast, NodeId name) {
    if (db_[field].modifiers.isVar || (!isLast && db_.blueprints.isBlueprint(db_.signatures.typeOf(field))))
        return true;
    Diagnostic& wrong = db_.report(Diag::FixedField, rangeOf(name), db_[field].name)
                            .note("a field without `var` is fixed once its blueprint is constructed");
    if (!db_.decls.isLibrary(field))
        wrong.label(db_[field].range, "declared here").fix("write `var {}`", db_[field].name);
    return false;
}

ExprId BodyChecker::fieldAt(ExprId base, size_t index, SourceRange range) {
    ExprId id =
        add(ExprKind::Field, solver_.computed(db_.signatures.fieldTypes(solver_.resolve(reveal(base, range)))[index]),
            range, base);
    body_[id].index = index;
    return id;
}

/// A value field is the blueprint's, a sub-blueprint its handle, and a slot a function that passes the instance on.
ExprId BodyChecker::checkRunningMember(ExprId instance, StringRef name, SourceRange range) {
    const Type& running = db_[typeOf(instance)];
    if (!db_.is(typeOf(instance), LibraryItem::Running) || db_[running.decl].module == db_[decl_].module) return {};
    TypeId blueprint = solver_.resolve(running.args[0]);
    if (solver_.hidesRealType(blueprint) && solver_.findMembers(typeOf(instance), name, decl_).empty())
        blueprint = solver_.exposed(blueprint);
    DeclId field = db_.blueprints.isBlueprint(blueprint) ? db_.decls.memberNamed(db_[blueprint].decl, name) : DeclId();
    if (!field) return {};
    if (!db_.decls.isLibrary(decl_)) requireVisible(field, range);
    auto own = [&](ExprId base, StringRef part) {
        return fieldAt(base, db_[db_.decls.memberNamed(running.decl, part)].index, range);
    };
    TypeId type = types_.substitute(db_.signatures.typeOf(field), db_[blueprint].args);
    if (db_.blueprints.isBlueprint(type) && !db_[field].modifiers.isComponent) {
        ExprId handles = own(instance, "handles");
        // Meta code finds the handle's type, for each set of the blueprint's type arguments.
        if (db_[typeOf(handles)].hasParams && isGeneric()) {
            body_.isTemplate = true;
            return error(range);
        }
        ArrayRef<StringRef> names = shape(typeOf(handles)).names;
        if (typeOf(handles) != Types::Error && names.empty())
            db_.report(Diag::NotWhileCompiling, range, name)
                .note("its handle's type depends on the type arguments of `{}`", solver_.show(blueprint));
        return names.empty() ? error(range) : fieldAt(handles, llvm::find(names, name) - names.begin(), range);
    }
    auto stored = [&](ExprId base) { return fieldAt(own(base, "spec"), db_[field].index, range); };
    TypeId signature = db_.blueprints.signatureOfSlot(type);
    if (!signature) return stored(instance);
    VariableId held = hidden(typeOf(instance), range);
    ExprId binding = bind(held, instance);
    Type sendable = db_[signature];
    sendable.isSend = true;
    ExprId function = forwarder(types_.intern(sendable), range, [&](Arguments arguments) {
        arguments.insert(arguments.begin(), {.checked = use(held, range)});
        return callValue(
            fieldAt(stored(use(held, range)), db_[db_.decls.memberNamed(db_[type].decl, "code")].index, range),
            std::move(arguments), range);
    });
    return sequence({binding, function}, range);
}

bool BodyChecker::isConstant(ExprId id) {
    const Expr& expr = body_[id];
    // The checker's own variables hold parts of the expression, except for the instance that a slot is given.
    if (expr.kind == ExprKind::Variable)
        return body_[expr.variable].name.empty() && body_[expr.variable].kind != VariableKind::Parameter;
    if (expr.kind == ExprKind::Lambda) return body_[expr.lambda].captures.empty();
    bool isSimple = expr.kind == ExprKind::Number || expr.kind == ExprKind::Text ||
                    (expr.kind >= ExprKind::Evaluate && expr.kind <= ExprKind::Bind) || expr.kind == ExprKind::Assign;
    return isSimple && expr.needs.empty() && !isKnown(id) &&
           llvm::all_of(expr.operands, [&](ExprId operand) { return isConstant(operand); });
}

void BodyChecker::notePrecheck(ExprId call, NodeId first) {
    const Expr& expr = body_[call];
    if (isMeta_ || db_.decls.isLibrary(decl_) || !db_[decl_].generics.empty() || expr.operands.empty() ||
        expr.slots[0] != 0)
        return;
    const Expr& argument = body_[expr.operands[0]];
    if (db_[first].kind == NodeKind::Labeled) first = db_[first].children[1];
    NodeId syntax = argument.kind == ExprKind::Variable ? constants_.lookup(argument.variable)
                    : isConstant(expr.operands[0])      ? first
                                                        : NodeId();
    TypeId type = solver_.resolve(argument.type);
    if (!syntax || db_[type].hasVariables || db_.diagnostics.hasErrorIn(rangeOf(syntax)) ||
        db_.markers.holdsIdentity(type) || !db_.meta.precheckOf(expr.instance.decl))
        return;
    prechecks_.emplace_back(call, db_.meta.addThunk(syntax, decl_, {.expected = type, .isClosed = true}));
}

} // namespace jade

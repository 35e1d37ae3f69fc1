// Calls. A struct literal or a variant is checked as a call whose parameters are the fields.

#include "frontend/check/blueprint_values.h"
#include "frontend/check/body_checker.h"

namespace jade {
namespace {

/// Whether it is text with a value in it: an interpolation, or a sum that is not only of literals.
bool isPutTogether(const SyntaxTree& tree, NodeId node) {
    for (bool isTerm = false;; isTerm = true) {
        const Node& syntax = tree[node];
        if (syntax.kind != NodeKind::Binary || syntax.op != Tok::Plus)
            return isTerm ? syntax.kind != NodeKind::Literal : syntax.kind == NodeKind::Interpolation;
        if (tree[syntax.children[1]].kind != NodeKind::Literal) return true;
        node = syntax.children[0];
    }
}

} // namespace

BodyChecker::Arguments BodyChecker::written(ArrayRef<NodeId> nodes) {
    return Arguments(llvm::map_range(nodes, [](NodeId node) { return Argument{node}; }));
}

/// Looks for further mistakes in the arguments of a call that cannot be checked.
ExprId BodyChecker::abandon(ArrayRef<Argument> arguments, SourceRange range) {
    for (Argument argument : arguments) {
        NodeId node = argument.node;
        while (node && (db_[node].kind == NodeKind::Labeled || db_[node].kind == NodeKind::Inout))
            node = db_[node].children.back();
        // A bare name may be a variant of the type that is now unknown.
        bool needsType = node && db_[node].kind == NodeKind::Name && !variables_.lookup(db_[node].text);
        if (node && !needsType) checkAs(node, Types::Error);
        if (needsType) guessMentions(node);
    }
    return error(range);
}

ExprId BodyChecker::checkCall(NodeId node, TypeId expected) {
    const Node& syntax = db_[node];
    NodeId callee = syntax.children[0];
    const Node& head = db_[callee];
    if (head.kind == NodeKind::Member) return checkMethodCall(node, callee, {}, expected);
    if (head.kind == NodeKind::Bracket && db_[head.children[0]].kind == NodeKind::Member)
        return checkMethodCall(node, head.children[0], head.children.drop_front(), expected);

    if (head.kind == NodeKind::MetaMember && isGeneric()) return postpone(node);
    if (TypeId type = head.kind == NodeKind::MetaMember ? typeBefore(callee) : TypeId()) {
        if (syntax.children.size() == 2)
            return checkConstruction(type, head.children[1], syntax.children[1], syntax.range);
        db_.report(Diag::ArgumentCount, syntax.range, quoted(head.range), "1 argument", syntax.children.size() - 1)
            .note("that is a tuple of its fields, as `meta for` makes one");
        return error(syntax.range);
    }
    Arguments arguments = written(syntax.children.drop_front());
    auto entity = entityOf(callee, expected);
    if (!entity || db_[entity->decl].kind == DeclKind::Constant)
        return callValue(check(callee), arguments, syntax.range);
    const Decl& decl = db_[entity->decl];
    if (decl.modifiers.isBroken) return abandon(arguments, syntax.range);
    if (db_.modules.isMain(entity->decl)) {
        db_.report(Diag::MainIsNoValue, head.range);
        return abandon(arguments, syntax.range);
    }
    if (decl.isValue())
        return call(instantiate({entity->decl}, entity->typeArguments, head.range), arguments, syntax.range, expected);

    TypeId type = solver_.exposed(typeNamedBy(*entity, head.range));
    if (!mayUse(*entity, type, head.range)) return abandon(arguments, syntax.range);
    if (db_.is(type, DeclKind::Newtype))
        return call({db_[type].decl, TypeList(db_[type].args)}, arguments, syntax.range, expected);
    if (type != Types::Error) {
        Diagnostic& wrong =
            db_.report(Diag::WrongKind, head.range, "a function", db_.decls.describe(entity->decl), decl.name);
        if (db_.is(type, DeclKind::Struct) && !db_.decls.isLibrary(db_[type].decl))
            wrong.fix("write `{} {{ field: value }}`", decl.name);
        if (db_[type].isScalar()) wrong.fix("convert with `value as {}`", decl.name);
        solver_.unify(type, Types::Error);
    }
    return abandon(arguments, syntax.range);
}

ExprId BodyChecker::checkMethodCall(NodeId node, NodeId member, ArrayRef<NodeId> typeArguments, TypeId expected) {
    const Node& syntax = db_[node];
    auto [base, name] = db_[member].parts<2>();
    Arguments arguments = written(syntax.children.drop_front());
    // After a field, getter or constant, the brackets were an index.
    auto callResult = [&](ExprId value) {
        if (!typeArguments.empty())
            value = subscript(value, "subscript", "", written(typeArguments), rangeOf(syntax.children[0]));
        return callValue(value, arguments, syntax.range);
    };

    if (auto owner = entityOf(base); owner && !db_[owner->decl].isValue()) {
        auto found = staticMember(*owner, name, rangeOf(member));
        if (!found) return abandon(arguments, syntax.range);
        if (db_[found->decl].kind == DeclKind::Constant) return callResult(valueOf(*found, rangeOf(member), {}));
        return call(instantiate(*found, typeArguments, rangeOf(name)), arguments, syntax.range, expected);
    }

    ExprId receiver = check(base);
    // In `val x: u8 = 2.pow(3)`, the method gives its receiver's type, so that is expected of the literal.
    if (expected && solver_.unknown(typeOf(receiver)) && isNumber(typeOf(receiver)) && shape(expected).isScalar() &&
        shape(expected).isFloat() == (solver_.unknown(typeOf(receiver))->kind == Unknown::Float)) {
        for (Solver::Member method : solver_.findMembers(solver_.exposed(expected), db_[name].text, decl_)) {
            const Type& signature = db_[db_.signatures.typeOf(method.decl)];
            if (!db_.decls.hasSelf(method.decl) || signature.hasError || signature.result() != signature.args[0])
                continue;
            // An imported method must not take the call from one that the literal's default type has without it.
            auto rivals = solver_.findMembers(solver_.withDefaultLiterals(typeOf(receiver)), db_[name].text, decl_);
            if (!method.isImported || rivals.empty() || rivals[0].isImported) solver_.unify(typeOf(receiver), expected);
        }
    }
    TypeId type = revealForMember(receiver, db_[name].text, rangeOf(base));
    if (type == Types::Error || db_[name].kind == NodeKind::Error) return abandon(arguments, syntax.range);
    auto found = findMember(type, db_[name].text, rangeOf(name));
    if (!found) {
        if (ExprId field = checkField(receiver, name, rangeOf(member))) return callResult(field);
        reportUnknownMember(type, name, "method");
        return abandon(arguments, syntax.range);
    }
    if (!db_.decls.hasSelf(found->decl)) {
        db_.report(Diag::StaticOnValue, rangeOf(name), db_[name].text)
            .fix("write `{}.{}`", solver_.show(type), db_[name].text);
        return abandon(arguments, syntax.range);
    }
    Argument self{.checked = receiver, .isImplicit = true};
    if (db_[found->decl].modifiers.isGetter)
        return callResult(call(instantiate(*found, {}, rangeOf(name)), {self}, rangeOf(member)));
    arguments.insert(arguments.begin(), self);
    return call(instantiate(*found, typeArguments, rangeOf(name)), arguments, syntax.range, expected);
}

ExprId BodyChecker::callProtocol(DeclId protocol, StringRef name, ExprId receiver, Arguments rest, SourceRange range) {
    if (typeOf(receiver) == Types::Error) return abandon(rest, range);
    rest.insert(rest.begin(), {.checked = receiver, .isImplicit = true});
    Instance method{db_.decls.memberNamed(protocol, name), {typeOf(receiver)}};
    return call(instantiate(method, {}, range), rest, range);
}

ExprId BodyChecker::call(const Instance& callee, Arguments arguments, SourceRange range, TypeId expected) {
    const Decl& decl = db_[callee.decl];
    if (decl.modifiers.isBroken) return abandon(arguments, range);
    bool isFunction = decl.kind == DeclKind::Function;
    TypeId declared = db_.signatures.typeOf(callee.decl);
    TypeList parameters;
    for (DeclId member : decl.members)
        parameters.push_back(types_.substitute(db_.signatures.typeOf(member), callee.args));
    Expr expr{.kind = isFunction ? ExprKind::Call : ExprKind::Aggregate,
              .type = types_.substitute(isFunction ? db_[declared].result() : declared, callee.args),
              .range = range,
              .index = decl.kind == DeclKind::Variant ? decl.index : 0,
              .instance = callee};
    if (!isFunction) mayConstruct(db_[declared].decl, range);

    // What is expected of the result can tell the type arguments, and through them guide the arguments.
    TypeKind expectedKind = expected ? shape(expected).kind : TypeKind::Error;
    bool mayConvert =
        expectedKind == TypeKind::Dyn || (expectedKind == TypeKind::Function && !solver_.unknown(expr.type));
    if (expected && !mayConvert && expr.type != Types::Never && !db_[expr.type].hasComputed)
        solver_.unify(expr.type, expected);
    // A protocol's provide can tell the types of the arguments, so it is looked for first.
    SmallVector<Obligation> obligations = solver_.obligationsOf(callee, range);
    if (isFunction && db_[decl.parent].kind == DeclKind::Protocol) {
        obligeReceiver(obligations.front(), parameters, arguments);
        obligations.erase(obligations.begin());
    }
    NodeId first = arguments.empty() ? NodeId() : arguments[0].node;
    fillArguments(expr, callee, parameters, arguments);
    if (isFunction && !db_.decls.refinementsOf(callee.decl).empty()) refuseInterpolation(expr, arguments);
    std::optional<Meta::Because> cause;
    if (db_[declared].hasComputed) cause.emplace(db_.meta, range, "needed for this call");
    expr.type = solver_.computed(expr.type);
    // A row in a bound is told by the provide that meets it.
    auto isInBound = [&](TypeId arg) {
        return llvm::any_of(obligations, [&](const Obligation& other) { return types_.mentions(other.bound, arg); });
    };
    for (TypeId arg : callee.args)
        if (shape(arg).kind == TypeKind::Variable && !isInBound(arg)) solver_.closeRow(arg);
    for (Obligation& obligation : obligations) {
        // Show the argument that has the type in question, if there is one.
        for (auto [operand, slot] : llvm::zip(expr.operands, expr.slots))
            if (obligation.range.end == range.end && parameters[slot] == obligation.type)
                obligation.range = body_[operand].range;
        oblige(obligation);
    }
    for (TypeId arg : callee.args)
        if (shape(arg).kind == TypeKind::Variable) solver_.closeRow(arg);

    if (isFunction && db_[decl.parent].kind == DeclKind::Service)
        expr.needs = requireRow(db_.signatures.typeOf(decl.parent), callee.args, range);
    if (isFunction) llvm::append_range(expr.needs, requireRow(db_[declared].row(), callee.args, range));
    for (auto [operand, slot] : llvm::zip(expr.operands, expr.slots))
        operand = reorder(operand, db_.signatures.typeOf(decl.members[slot]), callee.args, true);
    ExprId id = finishCall(std::move(expr), parameters);
    if (isFunction && first && !db_.decls.refinementsOf(callee.decl).empty()) notePrecheck(id, first);
    return isFunction ? reorder(id, db_[declared].result(), callee.args, false) : id;
}

/// In `duration * rate`, the provide for `Duration` tells what the right side has to be. If another package has added
/// `Mul[Rate] for Duration`, that type is only a hint, and the argument is checked first to see whether it is a `Rate`.
void BodyChecker::obligeReceiver(const Obligation& obligation, ArrayRef<TypeId> parameters, Arguments& arguments) {
    if (arguments.size() < 2 || parameters.size() < 2) return oblige(obligation);
    NodeId node = arguments[1].node;
    bool isPlain = !node || !llvm::is_contained({NodeKind::Labeled, NodeKind::Inout, NodeKind::Lambda}, db_[node].kind);
    if (!isPlain || !solver_.unknown(parameters[1]) || !types_.mentions(obligation.bound, parameters[1]) ||
        !solver_.awaitsTypeOfPackage(obligation.type, obligation.bound))
        return oblige(obligation);

    TypeId hint = fresh({});
    auto withArgument = [&](TypeId argument) {
        return types_.mapArgs(obligation.bound, [&](TypeId arg) {
            return arg == parameters[1] ? argument : solver_.unknown(arg) ? fresh({}) : arg;
        });
    };
    solver_.solve(obligation.type, withArgument(hint));
    if (node) arguments[1] = {.checked = check(node, hint)};
    TypeId given = typeOf(arguments[1].checked);
    if (!solver_.unknown(given) && !solver_.couldUnify(given, hint) &&
        solver_.solve(obligation.type, withArgument(given)) != Verdict::No)
        solver_.unify(parameters[1], given);
    oblige(obligation);
}

void BodyChecker::refuseInterpolation(const Expr& call, ArrayRef<Argument> arguments) {
    for (const Argument& argument : arguments) {
        NodeId node = argument.node;
        if (node && db_[node].kind == NodeKind::Labeled) node = db_[node].children[1];
        if (!node || !isPutTogether(db_.tree, node)) continue;
        DeclId parameter = db_.meta.literalParameterOf(call.instance.decl);
        for (auto [operand, slot] : llvm::zip(call.operands, call.slots))
            if (parameter && slot == db_[parameter].index && body_[operand].range.end == rangeOf(node).end)
                db_.report(Diag::TextBecomesCode, rangeOf(node), db_[parameter].name)
                    .note("whoever chooses the value could change what `{}` does", db_[call.instance.decl].name)
                    .fix("pass the value as a parameter of its own; if the text has to be built, give it a name first");
    }
}

ExprId BodyChecker::callValue(ExprId function, Arguments arguments, SourceRange range) {
    SourceRange calleeRange = body_[function].range;
    TypeId type = reveal(function, calleeRange);
    if (db_[type].kind != TypeKind::Function) {
        if (db_.blueprints.signatureOfSlot(type)) {
            db_.report(Diag::InvalidSlot, calleeRange, db_.sources.text(calleeRange),
                       "can be called only through the running instance")
                .note("its code may name sibling fields, and those are running only then")
                .fix("in an engine, call it on what `Activation[Spec].instance()` gives");
        } else if (type != Types::Error) {
            Diagnostic& error = db_.report(Diag::NotCallable, calleeRange, quoted(calleeRange), solver_.show(type));
            if (arguments.empty()) error.fix("remove the `()`");
        }
        return abandon(arguments, range);
    }
    Expr expr{.kind = ExprKind::CallValue, .type = db_[type].result(), .range = range};
    fillArguments(expr, {}, db_[type].parameters(), std::move(arguments));
    expr.needs = requireRow(solver_.resolve(db_[type].row()), db_.signatures.ownArguments(decl_), range);
    ExprId id = finishCall(std::move(expr), db_[type].parameters());
    body_[id].operands.insert(body_[id].operands.begin(), function);
    return id;
}

void BodyChecker::fillArguments(Expr& call, const Instance& callee, ArrayRef<TypeId> parameters, Arguments arguments) {
    if (!assignSlots(call, callee.decl, parameters.size(), arguments)) {
        call.slots.clear();
        call.operands.clear();
        for (TypeId parameter : parameters) solver_.unify(parameter, Types::Error);
        abandon(arguments, call.range);
        return;
    }
    // Lambdas come last, since the other arguments often tell the types of their parameters. Before them come the
    // functions from whose row an `E` would have to be picked, and the bare variants that may wait for that `E`.
    enum Turn : uint8_t { Plain, AfterRows, Lambdas };
    bool hasOpenEntry = llvm::any_of(parameters, [&](TypeId parameter) { return infersFromRow(parameter); });
    SmallVector<Turn> turns;
    for (auto [argument, slot] : llvm::zip(arguments, call.slots)) {
        NodeKind kind = argument.node ? db_[argument.node].kind : NodeKind::Error;
        NodeId head = kind == NodeKind::Call ? db_[argument.node].children[0] : argument.node;
        bool waits =
            hasOpenEntry && head &&
            (infersFromRow(parameters[slot]) || (db_[head].kind == NodeKind::Name && isBareVariant(db_[head].text)));
        turns.push_back(kind == NodeKind::Lambda ? Lambdas : waits ? AfterRows : Plain);
        if (hasOpenEntry && kind == NodeKind::Lambda) learnFromAnnotations(argument.node, parameters[slot]);
    }
    call.operands.resize(arguments.size());
    for (Turn turn : {Plain, AfterRows, Lambdas}) {
        for (auto [argument, slot, operand, own] : llvm::zip(arguments, call.slots, call.operands, turns)) {
            if (own != turn) continue;
            if (turn == Lambdas) solveObligations();
            if (typefn_ && callee.decl == typefn_ && argument.node)
                operand = checkBareFunction(argument.node, db_[typefn_].members[slot], parameters[slot]);
            if (!operand) operand = checkArgument(argument, solver_.computed(parameters[slot]));
        }
    }
    for (uint32_t slot : ArrayRef(call.slots).drop_front(arguments.size())) {
        call.operands.push_back(add(ExprKind::Evaluate, parameters[slot], call.range));
        body_[call.operands.back()].instance = {db_[callee.decl].members[slot], callee.args};
    }
}

/// Whether it is a function type with an entry such as `Throw[E]`, whose `E` is still unknown.
bool BodyChecker::infersFromRow(TypeId parameter) {
    const Type& type = db_[solver_.shallow(parameter)];
    return type.kind == TypeKind::Function && type.hasVariables &&
           llvm::any_of(db_[type.row()].args, [&](TypeId entry) {
               return db_[entry].kind != TypeKind::Variable && db_[solver_.resolve(entry)].hasVariables;
           });
}

void BodyChecker::learnFromAnnotations(NodeId lambda, TypeId parameter) {
    const Type& type = shape(parameter);
    if (type.kind != TypeKind::Function) return;
    for (auto [written, expected] : llvm::zip(db_.tree.items(db_[lambda].children[0]), type.parameters()))
        if (NodeId annotation = db_[written].parts<2>()[1])
            solver_.unify(resolveType(annotation), types_.withoutMode(expected));
}

/// Finds the parameter for each argument and takes off its label. The slots of the defaults follow.
bool BodyChecker::assignSlots(Expr& call, DeclId callee, size_t count, Arguments& arguments) {
    ArrayRef<DeclId> members = callee ? db_[callee].members : ArrayRef<DeclId>();
    std::string name = callee ? fmt::format("`{}`", db_[callee].name) : "this function";
    StringRef noun = callee && db_[callee].kind != DeclKind::Function ? "field" : "parameter";
    auto showDeclaration = [&](Diagnostic& error) {
        if (callee && !db_.decls.isLibrary(callee)) error.label(db_[callee].range, "declared here");
        return false;
    };
    std::vector<bool> isGiven(count);
    size_t next = 0;
    for (Argument& argument : arguments) {
        size_t slot = next;
        SourceRange range = argument.node ? rangeOf(argument.node) : body_[argument.checked].range;
        if (argument.node && db_[argument.node].kind == NodeKind::Labeled) {
            const Node& label = db_[db_[argument.node].children[0]];
            DeclId member = callee ? db_.decls.memberNamed(callee, label.text) : DeclId();
            if (label.kind == NodeKind::Error) return false;
            if (!member)
                return showDeclaration(
                    db_.report(Diag::UnknownLabel, label.range, name, noun, label.text)
                        .suggest(label.text, callee ? db_.decls.memberNames(callee) : SmallVector<StringRef>()));
            requireVisible(member, label.range);
            slot = db_[db_.names.mention(label.range, member, true)].index;
            argument.node = db_[argument.node].children[1];
        }
        size_t implicit = arguments[0].isImplicit ? 1 : 0;
        if (slot >= count && arguments.size() <= count)
            return showDeclaration(db_.report(Diag::Expected, range, "a label", "an argument without one")
                                       .note("it follows the last {}", noun));
        if (slot >= count)
            return showDeclaration(db_.report(Diag::ArgumentCount, range, name, counted(count - implicit, "argument"),
                                              arguments.size() - implicit));
        if (isGiven[slot]) return showDeclaration(db_.report(Diag::GivenTwice, range, noun, db_[members[slot]].name));
        isGiven[slot] = true;
        call.slots.push_back(slot);
        next = slot + 1;
    }

    SmallVector<StringRef> missing;
    for (size_t slot = 0; slot < count; ++slot) {
        if (isGiven[slot]) continue;
        if (callee && db_.decls.definitionOf(members[slot]))
            call.slots.push_back(slot);
        else
            missing.push_back(callee ? db_[members[slot]].name : "");
    }
    if (missing.empty()) return true;
    if (missing[0].empty())
        return showDeclaration(
            db_.report(Diag::ArgumentCount, call.range, name, counted(count, "argument"), arguments.size()));
    std::string listed = joined(missing, ", ", [](StringRef word) { return fmt::format("`{}`", word); });
    return showDeclaration(
        db_.report(Diag::MissingArgument, call.range, name, noun, missing.size() > 1 ? "s" : "", listed));
}

ExprId BodyChecker::checkArgument(Argument argument, TypeId parameter) {
    bool isMarked = argument.node && db_[argument.node].kind == NodeKind::Inout;
    NodeId node = isMarked ? db_[argument.node].children[0] : argument.node;
    TypeId type = types_.withoutMode(parameter);
    ExprId value = node ? check(node, type) : argument.checked;
    SourceRange range = body_[value].range;
    if (!types_.isInout(parameter)) {
        if (isMarked && solver_.shallow(parameter) != Types::Error)
            db_.report(Diag::NeedlessAmpersand, rangeOf(argument.node))
                .fix("remove the `&`")
                .repair("Remove the `&`", {{rangeOf(argument.node).begin, rangeOf(node).begin}, ""});
        return coerce(value, type);
    }
    if (!solver_.unify(typeOf(value), type)) {
        reportMismatch(range, type, typeOf(value));
        return error(range);
    }
    if (!isMarked && !argument.isImplicit && typeOf(value) != Types::Error) {
        db_.report(Diag::MissingAmpersand, range, quoted(range))
            .fix("write `&{}`", db_.sources.text(range))
            .repair("Add `&`", Edit::insertion(range.begin, "&"));
        return error(range);
    }
    return makeMutable(value, range);
}

ExprId BodyChecker::finishCall(Expr call, ArrayRef<TypeId> parameters) {
    ExprList places;
    for (auto [operand, slot] : llvm::zip(call.operands, call.slots)) {
        if (!types_.isInout(parameters[slot])) continue;
        for (ExprId earlier : places) {
            if (!mayOverlap(earlier, operand)) continue;
            db_.report(Diag::OverlappingInout, body_[operand].range, quoted(body_[earlier].range),
                       quoted(body_[operand].range))
                .label(body_[earlier].range, "the first")
                .note("distinct fields never overlap; two indices always may")
                .fix("copy one into a `var`, pass that, and store it back");
        }
        places.push_back(operand);
    }
    // A call that only finds a place changes nothing yet. A CallValue still lacks its first operand.
    bool isChange = call.kind == ExprKind::Call && !places.empty() && !db_.decls.isLibrary(decl_) &&
                    !db_[call.instance.decl].name.starts_with("subscriptPlace");
    ExprId id = body_.exprs.add(std::move(call));
    return isChange ? withChangesMarked(db_, body_, solver_, places, id) : id;
}

} // namespace jade

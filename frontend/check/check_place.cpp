// Indexing, which places may be changed, and assignment.

#include "frontend/check/blueprint_values.h"
#include "frontend/check/body_checker.h"
#include "frontend/check/places.h"

namespace jade {
namespace {

bool isDiscard(const Node& target) { return target.kind == NodeKind::Name && target.text == "_"; }

} // namespace

ExprId BodyChecker::checkBracket(NodeId node, TypeId expected) {
    if (entityOf(node)) return checkName(node, expected);
    const Node& syntax = db_[node];
    ExprId base = check(syntax.children[0]);
    const Node& last = db_[syntax.children.back()];
    StringRef label = last.kind == NodeKind::Labeled ? db_[last.children[0]].text : "";
    return subscript(base, "subscript", label, written(syntax.children.drop_front()), syntax.range);
}

/// A library type is indexed through its member `subscript`, `subscriptPlace` or `subscriptSet`. A label is appended
/// to that name.
ExprId BodyChecker::subscript(ExprId base, StringRef accessor, StringRef label, Arguments keys, SourceRange range) {
    std::string name = accessor.str() + label.take_front().upper() + label.substr(1).str();
    TypeId type = revealForMember(base, name, body_[base].range);
    if (type == Types::Error) return abandon(keys, range);
    if (db_.is(type, db_.items.list) && keys.size() == 1 && label.empty()) {
        if (Tok op = keys[0].node ? db_[keys[0].node].op : Tok::End; op == Tok::DotDot || op == Tok::DotDotEqual) {
            db_.report(Diag::NotIndexable, range, solver_.show(type), "indexed by a range")
                .fix("use `slice(from, to)`");
            return error(range);
        }
        ExprId position = checkArgument(keys[0], Types::I64);
        return add(ExprKind::Element, db_[type].args[0], range, {base, position});
    }
    auto member = findMember(type, name, range);
    bool isMethod = member && db_.decls.hasSelf(member->decl);
    // The pointer is followed unchecked, so only the library may give one for the place of the value.
    bool givesPlace = isMethod && db_.decls.isLibrary(member->decl) &&
                      db_.is(db_[db_.signatures.typeOf(member->decl)].result(), db_.items.pointer);
    if (!member && reportUnimportedMember(type, name, "method", range)) return abandon(keys, range);
    if (!isMethod || (accessor == "subscriptPlace" && !givesPlace)) {
        Diagnostic& error = db_.report(Diag::NotIndexable, range, solver_.show(type),
                                       accessor == "subscript" ? "indexed like this" : "changed through this index");
        if (type == db_.library.strType()) error.fix("use `byteAt(i)`, `chars()[i]` or `slice(from, to)`");
        if (db_[type].kind == TypeKind::Tuple) error.fix("write `.0`, `.1` and so on");
        return abandon(keys, range);
    }
    keys.insert(keys.begin(), {.checked = base, .isImplicit = true});
    ExprId id = call(instantiate(*member, {}, range), keys, range);
    Expr& expr = body_[id];
    // The text marks it as written with brackets, and keeps the label.
    expr.text = label.empty() ? "[]" : label;
    if (expr.operands.empty()) return error(range);
    if (!givesPlace || !db_.is(typeOf(id), db_.items.pointer)) return id;
    expr.kind = ExprKind::Subscript;
    expr.type = shape(expr.type).args[0];
    return id;
}

BodyChecker::Arguments BodyChecker::keysOf(ExprId subscript) {
    return Arguments(llvm::map_range(llvm::drop_begin(body_[subscript].operands),
                                     [](ExprId key) { return Argument{.checked = key}; }));
}

ExprId BodyChecker::makeMutable(ExprId place, SourceRange whole) {
    Expr& expr = body_[place];
    if (typeOf(place) == Types::Error || expr.kind == ExprKind::Error) return place;
    if (expr.kind == ExprKind::Variable) {
        markChanged(place, whole);
        return place;
    }
    if ((expr.kind == ExprKind::Subscript || expr.kind == ExprKind::Call) && !expr.text.empty() &&
        !expr.operands.empty())
        return subscript(expr.operands[0], "subscriptPlace", expr.text.trim("[]"), keysOf(place), expr.range);
    if (!Body::isStep(expr.kind)) {
        Diagnostic& error = db_.report(Diag::NotMutable, whole, quoted(whole));
        if (expr.kind == ExprKind::Evaluate)
            error.note("`{}` is a constant", db_[expr.instance.decl].name);
        else
            error.note("{} is a temporary value, so the change would be lost", quoted(expr.range));
        error.fix("bind it with `var` first");
        return place;
    }

    TypeId owner = typeOf(expr.operands[0]);
    if (expr.kind == ExprKind::Field && db_.is(owner, DeclKind::Enum)) {
        db_.report(Diag::NotMutable, whole, quoted(whole)).fix("assign a whole new variant");
        return place;
    }
    if (expr.kind == ExprKind::Field && db_[owner].kind == TypeKind::Nominal) {
        DeclId field = db_[db_[owner].decl].members[expr.index];
        // The library fills in settings and siblings, whatever the fields allow others.
        if (!db_[field].modifiers.isVar && !(db_.blueprints.isBlueprint(owner) && db_.decls.isLibrary(decl_))) {
            Diagnostic& error = db_.report(Diag::NotMutable, whole, quoted(whole));
            if (db_.is(owner, LibraryItem::Running)) {
                error.note("the fields of a running blueprint are read-only, since several tasks may be in its slots")
                    .fix("keep state in a `Mutex`, an `Atomic` or an actor");
                return place;
            }
            error.note("the field `{}` of `{}` is not marked `var`", db_[field].name, solver_.show(owner));
            if (db_.is(owner, DeclKind::Newtype))
                error.fix("assign a whole new `{}(...)`", solver_.show(owner));
            else if (!db_.decls.isLibrary(field))
                error.label(db_[field].range, "declared here")
                    .fix("write `var {}`", db_[field].name)
                    .repair(fmt::format("Make `{}` a `var`", db_[field].name),
                            Edit::insertion(db_[field].range.begin, "var "));
            return place;
        }
        if (db_.policies.of(owner).isShared) return place;
    }
    // Changing the base can replace it, and a holder must come after what it holds.
    Expr changed = expr;
    changed.operands[0] = makeMutable(expr.operands[0], whole);
    return changed.operands[0] == expr.operands[0] ? place : body_.exprs.add(std::move(changed));
}

void BodyChecker::markChanged(ExprId variable, SourceRange whole) {
    Variable& info = body_[body_[variable].variable];
    info.changes.push_back(body_[variable].range.begin);
    bool isInout = info.kind == VariableKind::InoutParameter;
    if (info.kind == VariableKind::Var || (isInout && info.owner == lambda_)) return;

    Diagnostic& error = db_.report(Diag::NotMutable, whole, quoted(whole)).label(info.range, "declared here");
    SourceRange keyword{info.range.begin - 4, info.range.begin};
    if (isInout)
        error.note("a lambda captures the `inout` parameter `{}` by value, read-only", info.name)
            .fix("work on a `var` copy, and store it back");
    else if (info.kind == VariableKind::Val && db_.sources.text(keyword) == "val ")
        error.note("`{}` is not a `var`", info.name)
            .fix("declare it with `var`")
            .repair(fmt::format("Make `{}` a `var`", info.name), {keyword, "var "});
    else if (info.kind == VariableKind::Val)
        error.note("`{}` is not a `var`", info.name)
            .fix("change the place that it came from, or copy it: `var {0} = {0}`", info.name);
    else
        explainReadOnlyParameter(error, info, variable, whole);
}

/// `inout` is the fix only where nothing else dictates the signature.
void BodyChecker::explainReadOnlyParameter(Diagnostic& error, const Variable& parameter, ExprId variable,
                                           SourceRange whole) {
    bool isSelf = parameter.name == "self";
    error.note("{}`{}` is read-only", isSelf ? "" : "the parameter ", parameter.name);
    std::string copy = fmt::format("`var {} = {}`", isSelf ? "copy" : parameter.name, parameter.name);
    if (parameter.kind == VariableKind::OwnParameter) {
        error.fix("move it into a variable, and change that: {}", copy);
        return;
    }

    DeclId provide = db_[decl_].kind == DeclKind::Function ? db_[decl_].parent : DeclId();
    TypeId interface =
        provide && db_[provide].kind == DeclKind::Provide ? db_.signatures.interfaceOf(provide) : TypeId();
    if (parameter.owner != Body::Outermost) {
        error.note("it can be `inout` only where the lambda's type says so");
    } else if (interface) {
        error.note("`{}` declares `{}` so, and a provide cannot make it `inout`", db_.printer.show(interface),
                   db_[decl_].name);
    } else if (parameter.owner != lambda_) {
        error.note("a lambda gets a read-only copy of a parameter, even of one that is `inout`");
    } else if (isSelf) {
        error.fix("declare the method with `inout self`")
            .repair("Take `inout self`", Edit::insertion(parameter.range.begin, "inout "));
        return;
    } else {
        error.fix("declare it `inout`, or copy it: {}", copy);
        return;
    }

    TypeId type = solver_.shallow(parameter.type);
    bool changesField = whole.end > body_[variable].range.end && db_.is(type, DeclKind::Struct);
    if (changesField && !db_.decls.isLibrary(db_[type].decl) && !db_.blueprints.isBlueprint(type))
        error.fix("declare `{}` with `:> Own(Shared)`, whose `var` fields can be changed through any name",
                  db_[db_[type].decl].name);
    else if (isSelf)
        error.fix("keep what changes in a `var` field of a struct that is declared `:> Own(Shared)`");
    if (db_.markers.isCopyable(solver_.resolve(type)))
        error.fix("if only this code needs the change, work on a copy: {}", copy);
}

bool BodyChecker::mayOverlap(ExprId a, ExprId b) {
    // Two ways to one shared object show only at run time.
    VariableId root = body_[body_.rootOf(a)].variable;
    return root && root == body_[body_.rootOf(b)].variable &&
           jade::mayOverlap(body_, stepsOf(body_, a), stepsOf(body_, b));
}

ExprId BodyChecker::checkAssignment(NodeId node) {
    const Node& syntax = db_[node];
    auto [target, value] = syntax.parts<2>();
    if (syntax.op == Tok::Equal && (db_[target].kind == NodeKind::Tuple || isDiscard(db_[target])))
        return assignParts(target, {value}, syntax.range);
    // Being assigned is no use of a variable.
    VariableId variable = db_[target].kind == NodeKind::Name ? variables_.lookup(db_[target].text) : VariableId();
    bool wasUsed = !variable || body_[variable].isUsed;
    ExprId place = check(target);
    if (!wasUsed && syntax.op == Tok::Equal) body_[variable].isUsed = false;
    return assign(place, syntax.op, {value}, syntax.range);
}

ExprId BodyChecker::assign(ExprId place, Tok op, Argument value, SourceRange range) {
    const Expr& target = body_[place];
    TypeId type = op == Tok::Equal ? typeOf(place) : revealForOperator(place, op);
    if (type == Types::Error) return abandon(value, range);
    bool isIndexed = (target.kind == ExprKind::Subscript || target.kind == ExprKind::Call) && target.text == "[]";
    if (op == Tok::Equal && isIndexed && !target.operands.empty()) {
        Arguments arguments = keysOf(place);
        arguments.push_back(value);
        // It gives the old value, which is dropped once the place is left.
        return block(subscript(target.operands[0], "subscriptSet", "", arguments, range), false, range);
    }
    if (op != Tok::Equal && !isBuiltIn(op, type)) {
        DeclId protocol = protocolFor(op);
        if (protocol) return callProtocol(protocol, db_[db_[protocol].members[1]].name, place, {value}, range);
        db_.report(Diag::InvalidOperand, range, spelling(op), solver_.show(type));
        return abandon(value, range);
    }

    ExprId stored;
    if (op == Tok::Equal) {
        stored = checkArgument(value, type);
    } else {
        const Expr& operation = body_[applyToScalars(op, place, check(value.node), range)];
        stored = operation.kind == ExprKind::Binary ? operation.operands[1] : coerce(operation.operands.back(), type);
    }
    place = makeMutable(place, target.range);
    ExprId id = add(ExprKind::Assign, Types::Unit, range, {place, stored});
    body_[id].op = op;
    return db_.decls.isLibrary(decl_) ? id : withChangesMarked(db_, body_, solver_, place, id);
}

void BodyChecker::evaluateIndices(ExprId place, ExprList& steps) {
    Expr& expr = body_[place];
    if (!Body::isStep(expr.kind) || expr.operands.empty()) return;
    evaluateIndices(expr.operands[0], steps);
    for (ExprId& index : llvm::drop_begin(expr.operands)) {
        VariableId ready = hidden(typeOf(index), body_[index].range);
        steps.push_back(bind(ready, index));
        index = use(ready, body_[index].range);
    }
}

/// `(a, b) = value` is `{ val (x, y) = value; a = x; b = y }`.
ExprId BodyChecker::assignParts(NodeId places, Argument value, SourceRange range) {
    ExprList targets;
    ExprList steps;
    SmallVector<VariableId> parts;
    auto patternFor = [&](this auto& self, NodeId node) -> PatternId {
        const Node& syntax = db_[node];
        if (isDiscard(syntax)) return body_.patterns.add({PatternKind::Any, fresh(syntax.range), syntax.range});
        if (syntax.kind != NodeKind::Tuple) {
            targets.push_back(check(node));
            evaluateIndices(targets.back(), steps);
            parts.push_back(hidden(typeOf(targets.back()), syntax.range));
            return bindingPattern(parts.back());
        }
        Pattern tuple{PatternKind::Fields, {}, syntax.range};
        for (NodeId item : syntax.children) tuple.parts.push_back(self(item));
        tuple.type = types_.make(
            TypeKind::Tuple, TypeList(llvm::map_range(tuple.parts, [&](PatternId part) { return body_[part].type; })));
        return body_.patterns.add(tuple);
    };
    PatternId pattern = patternFor(places);
    steps.push_back(
        withPattern(ExprKind::Bind, Types::Unit, range, checkArgument(value, body_[pattern].type), pattern));
    for (auto [target, part] : llvm::zip(targets, parts))
        steps.push_back(assign(target, Tok::Equal, {.checked = use(part, body_[target].range)}, body_[target].range));
    return block(steps, false, range);
}

} // namespace jade

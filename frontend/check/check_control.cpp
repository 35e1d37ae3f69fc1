// Blocks, bindings, branches, loops and jumps.

#include "frontend/check/body_checker.h"
#include "frontend/check/checks.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade {

ExprId BodyChecker::withPattern(ExprKind kind, TypeId type, SourceRange range, ArrayRef<ExprId> operands,
                                PatternId pattern) {
    ExprId id = add(kind, type, range, operands);
    body_[id].pattern = pattern;
    return id;
}

ExprId BodyChecker::checkBlock(NodeId node, TypeId expected) {
    const Node& syntax = db_[node];
    NameScope scope(*this);
    bool wantsValue = !expected || solver_.shallow(expected) != Types::Unit;
    bool hasValue = wantsValue && !syntax.children.empty() && db_[syntax.children.back()].kind != NodeKind::Binding;
    ExprList items;
    bool hasWarned = db_.decls.isLibrary(decl_);
    for (auto [position, item] : llvm::enumerate(syntax.children)) {
        bool isLast = position + 1 == syntax.children.size();
        Neighbours around{position > 0 ? syntax.children[position - 1] : NodeId(),
                          isLast ? NodeId() : syntax.children[position + 1]};
        if (!items.empty() && typeOf(items.back()) == Types::Never && !hasMetaControl_ &&
            !std::exchange(hasWarned, true))
            db_.report(Diag::Unreachable, rangeOf(item), "code")
                .label(body_[items.back()].range, "this never finishes");
        if (hasValue && isLast) {
            refuseStrandedMinus(around.previous, item);
            items.push_back(check(item, expected));
        } else {
            items.push_back(statement([&] { return checkDiscarded(item, around); }));
        }
    }
    // A last item without a value does not hide that an earlier one never finishes.
    return block(items, hasValue && typeOf(items.back()) != Types::Unit, syntax.range);
}

ExprId BodyChecker::checkBranch(NodeId node, TypeId result) {
    if (solver_.exposed(result) != Types::Unit) return checkAs(node, result);
    if (solver_.hidesRealType(result)) {
        ExprId value = check(node, result);
        return coerce(solver_.unify(typeOf(value), result) ? value : block(value, false, rangeOf(node)), result);
    }
    ExprId value = checkDiscarded(node);
    return coerce(typeOf(value) == Types::Unit ? value : block(value, false, rangeOf(node)), Types::Unit);
}

TypeId BodyChecker::resultVariable(TypeId expected, SourceRange range) { return expected ? expected : fresh(range); }

TypeId BodyChecker::joinedType(TypeId result, ArrayRef<ExprId> branches) {
    auto diverges = [&](ExprId branch) {
        return body_[branch].kind == ExprKind::Absurd || typeOf(branch) == Types::Never;
    };
    return llvm::all_of(branches, diverges) ? Types::Never : result;
}

ExprId BodyChecker::bind(VariableId variable, ExprId value) {
    return withPattern(ExprKind::Bind, Types::Unit, body_[value].range, value, bindingPattern(variable));
}

ExprId BodyChecker::checkBinding(NodeId node) {
    const Node& syntax = db_[node];
    auto [pattern, written, initial, otherwise] = syntax.parts<4>();
    TypeId type = written ? resolveType(written) : TypeId();
    ExprList operands{type ? checkAs(initial, type) : check(initial)};
    if (otherwise) {
        ExprId escape = checkDiscarded(otherwise);
        if (typeOf(escape) != Types::Never && !db_.diagnostics.hasErrorIn(rangeOf(otherwise)))
            db_.report(Diag::ElseMustLeave, rangeOf(otherwise))
                .fix("end it with `return`, `break`, `continue`, `throw` or `trap`");
        operands.push_back(escape);
    }
    if (!type) type = typeOf(operands[0]);
    VariableKind kind = syntax.modifiers.isVar ? VariableKind::Var : VariableKind::Val;
    // On its own, a name is a new variable even if it starts with a capital.
    const Node& name = db_[pattern];
    bool isPlainName = name.kind == NodeKind::Name && name.text != "_" && !otherwise;
    if (isPlainName && kind == VariableKind::Val && db_[initial].kind == NodeKind::Meta && isKnown(operands[0])) {
        knowns_[declare(name.text, type, name.range, kind)] = body_[operands[0]];
        return unit(syntax.range);
    }
    PatternId checked =
        isPlainName ? bindingPattern(declare(name.text, type, name.range, kind)) : checkPattern(pattern, type, kind);
    if (NodeId spelt = written ? written : typeNamedByConstructor(db_.tree, initial); isPlainName && spelt)
        writtenTypes_[body_[checked].variable] = {spelt, decl_};
    if (isPlainName && kind == VariableKind::Val && db_.blueprints.isBlueprint(typeOf(operands[0])) &&
        isConstant(operands[0]))
        constants_[body_[checked].variable] = initial;
    return withPattern(ExprKind::Bind, typeOf(operands[0]) == Types::Never ? Types::Never : Types::Unit, syntax.range,
                       operands, checked);
}

ExprId BodyChecker::checkCondition(NodeId node) {
    const Node& syntax = db_[node];
    return statement([&] {
        if (syntax.kind != NodeKind::Test) return checkAs(node, Types::Bool);
        ExprId value = check(syntax.children[1]);
        PatternId pattern = checkPattern(syntax.children[0], typeOf(value),
                                         syntax.modifiers.isVar ? VariableKind::Var : VariableKind::Val);
        return withPattern(ExprKind::Test, Types::Bool, syntax.range, value, pattern);
    });
}

ExprId BodyChecker::checkIf(NodeId node, TypeId expected) {
    ArrayRef<NodeId> parts = db_[node].children;
    bool hasElse = parts.size() % 2 == 1;
    TypeId result = hasElse ? resultVariable(expected, rangeOf(node)) : Types::Unit;
    // Where a value is needed, the missing `else` is the mistake, whatever the branches give.
    TypeId wanted = expected ? solver_.exposed(expected) : Types::Unit;
    bool lacksElse = !hasElse && wanted != Types::Unit && !solver_.unknown(wanted) && db_[wanted].kind != TypeKind::Dyn;
    ExprList operands;
    ExprList branches;
    for (; !parts.empty(); parts = parts.drop_front(std::min<size_t>(2, parts.size()))) {
        NameScope scope(*this);
        if (parts.size() > 1) operands.push_back(checkCondition(parts[0]));
        branches.push_back(checkBranch(parts[parts.size() > 1 ? 1 : 0], lacksElse ? Types::Error : result));
        operands.push_back(branches.back());
    }
    ExprId id = add(ExprKind::If, hasElse ? joinedType(result, branches) : result, rangeOf(node), operands);
    return lacksElse ? coerce(id, wanted) : id;
}

ExprId BodyChecker::checkLoopBody(NodeId node, Loop& loop) {
    llvm::SaveAndRestore<Loop*> inLoop(loop_, &loop);
    return checkBranch(node, Types::Unit);
}

ExprId BodyChecker::checkWhile(NodeId node) {
    auto [condition, block] = db_[node].parts<2>();
    NameScope scope(*this);
    Loop loop;
    ExprId test = checkCondition(condition);
    ExprId body = checkLoopBody(block, loop);
    bool isEndless = db_[condition].op == Tok::True && !loop.hasBreak;
    return add(ExprKind::While, isEndless ? Types::Never : Types::Unit, rangeOf(node), {test, body});
}

ExprId BodyChecker::checkFor(NodeId node) {
    auto [pattern, written, block] = db_[node].parts<3>();
    NameScope scope(*this);
    ExprId subject = statement([&] { return check(written); });
    TypeId type = revealForLoop(subject, rangeOf(written));
    const Expr& range = body_[subject];
    bool isRange = range.kind == ExprKind::Aggregate &&
                   (db_.is(type, db_.items.range) || db_.is(type, db_.items.closedRange)) &&
                   range.slots == ArrayRef<uint32_t>{0, 1} && isNumber(db_[type].args[0], db_.items.integer);
    if (!isRange && !db_.is(type, db_.items.list)) return checkIteration(node, subject);

    Loop loop;
    PatternId item = checkPattern(pattern, db_[type].args[0], VariableKind::Val);
    ExprList operands = isRange ? ExprList(range.operands.begin(), range.operands.end()) : ExprList{subject};
    operands.push_back(checkLoopBody(block, loop));
    ExprId id =
        withPattern(isRange ? ExprKind::ForRange : ExprKind::ForList, Types::Unit, rangeOf(node), operands, item);
    body_[id].op = db_.is(type, db_.items.range) ? Tok::DotDot : Tok::DotDotEqual;
    return id;
}

/// `{ var cursor = subject.iterator(); while val Some(pattern) = cursor.next() { ... } }`
ExprId BodyChecker::checkIteration(NodeId node, ExprId subject) {
    auto [pattern, written, loopBody] = db_[node].parts<3>();
    SourceRange range = rangeOf(written);
    VariableId cursor;
    ExprId next;
    ExprId start = statement([&] {
        auto provides = [&](DeclId protocol) {
            return solver_.solveOpaquely(typeOf(subject), types_.nominal(protocol, fresh({}))) != Verdict::No;
        };
        if (!provides(db_.items.iterator) && provides(db_.items.iterable)) {
            subject = callProtocol(db_.items.iterable, "iterator", subject, {}, range);
        } else if (!provides(db_.items.iterator)) {
            Diagnostic& wrong = db_.report(Diag::NotIterable, range, solver_.show(typeOf(subject)));
            if (typeOf(subject) == db_.library.strType())
                wrong.fix("walk its `chars()`, `bytes()` or `lines()`");
            else if (isNumber(typeOf(subject)))
                wrong.fix("write a range: `0..{}`", db_.sources.text(range));
            else
                wrong.note("`for` takes a list, a range, or a value that provides `Iterator`");
            subject = error(range);
        }
        cursor = hidden(typeOf(subject), range, VariableKind::Var);
        next = callProtocol(db_.items.iterator, "next", use(cursor, range), {}, range);
        return bind(cursor, subject);
    });
    TypeId option = typeOf(next);
    PatternId item = checkPattern(pattern, option == Types::Error ? option : db_[option].args[0], VariableKind::Val);
    ExprId test = withPattern(ExprKind::Test, Types::Bool, rangeOf(pattern), next,
                              variantPattern(option, SomeVariant, item, rangeOf(pattern)));
    body_[test].op = Tok::For;
    Loop loop;
    ExprId body = checkLoopBody(loopBody, loop);
    ExprId whole = block({start, add(ExprKind::While, Types::Unit, rangeOf(node), {test, body})}, false, rangeOf(node));
    body_[whole].op = Tok::For;
    return whole;
}

ExprId BodyChecker::checkMatch(NodeId node, TypeId expected) {
    const Node& syntax = db_[node];
    TypeId result = resultVariable(expected, syntax.range);
    ExprList operands{check(syntax.children[0])};
    ExprList branches;
    for (NodeId arm : syntax.children.drop_front()) {
        auto [pattern, guard, value] = db_[arm].parts<3>();
        NameScope scope(*this);
        PatternId checked = checkPattern(pattern, typeOf(operands[0]), VariableKind::Val);
        ExprId condition = guard ? checkAs(guard, Types::Bool) : ExprId();
        branches.push_back(checkBranch(value, result));
        operands.push_back(withPattern(ExprKind::Arm, result, rangeOf(arm),
                                       ArrayRef({branches.back(), condition}).take_front(guard ? 2 : 1), checked));
    }
    if (auto* unknown = solver_.unknown(result); unknown && branches.empty()) unknown->fallback = Types::Never;
    return add(ExprKind::Match, joinedType(result, branches), syntax.range, operands);
}

ExprId BodyChecker::checkJump(NodeId node) {
    const Node& syntax = db_[node];
    if (syntax.kind != NodeKind::Return) {
        bool isBreak = syntax.kind == NodeKind::Break;
        if (loop_)
            loop_->hasBreak |= isBreak;
        else
            db_.report(Diag::JumpOutside, syntax.range, isBreak ? "break" : "continue", "a loop");
        return add(isBreak ? ExprKind::Break : ExprKind::Continue, Types::Never, syntax.range);
    }
    if (isAtPrompt() || (lambda_ == Body::Outermost && db_[decl_].kind != DeclKind::Function))
        db_.report(Diag::JumpOutside, syntax.range, "return", "a function");
    if (isAtPrompt()) return add(ExprKind::Error, Types::Never, syntax.range);
    NodeId written = syntax.children[0];
    if (written && lambda_ == Body::Outermost && db_[decl_].kind == DeclKind::Function &&
        !db_[db_[decl_].node].children[4]) {
        ExprId value = check(written);
        if (typeOf(value) != Types::Never && !solver_.unify(typeOf(value), Types::Unit)) {
            std::string found = solver_.show(typeOf(value));
            reportMismatch(rangeOf(written), Types::Unit, typeOf(value))
                .fix("give `{}` a result: `-> {}`", db_[decl_].name, found);
        }
        return returning(value, syntax.range);
    }
    ExprId value = written ? checkAs(written, currentResult()) : coerce(unit(syntax.range), currentResult());
    return returning(value, syntax.range);
}

ExprId BodyChecker::returning(ExprId value, SourceRange range) {
    ExprId id = add(ExprKind::Return, Types::Never, range, value);
    body_[id].lambda = lambda_;
    return id;
}

/// `match { value } { Ok(x) => x, Err(e) => return Err(e) }`, and likewise for an Option.
ExprId BodyChecker::checkPropagate(NodeId node) {
    SourceRange range = rangeOf(node);
    // The function's result tells the type of the error, which helps a call such as `okOr(Missing)`.
    TypeId guide;
    const Node& operand = db_[db_[node].children[0]];
    if (db_.is(solver_.exposed(currentResult()), db_.items.result) && operand.kind == NodeKind::Call &&
        operand.children.size() > 1) {
        guide = types_.nominal(db_.items.result, {fresh({}), shape(currentResult()).args[1]});
    }
    ExprId value = check(db_[node].children[0], guide);
    TypeId type = reveal(value, body_[value].range);
    if (type == Types::Error) return error(range);
    if (isAtPrompt()) {
        db_.report(Diag::JumpOutside, range, "?", "a function").fix("take the value out with `unwrap()`");
        return error(range);
    }
    bool isResult = db_.is(type, db_.items.result);
    if (!isResult && !db_.is(type, db_.items.option)) {
        db_.report(Diag::InvalidOperand, range, "?", solver_.show(type)).note("it takes an `Option` or a `Result`");
        return error(range);
    }
    TypeList args(db_[type].args);
    args[0] = fresh(range);
    TypeId returned = types_.nominal(db_[type].decl, args);
    if (!solver_.unify(returned, currentResult())) {
        Diagnostic& wrong =
            db_.report(Diag::CannotPropagate, range, solver_.show(returned), solver_.show(currentResult()));
        if (db_.is(solver_.shallow(currentResult()), db_.items.result))
            wrong.fix(fmt::runtime(isResult ? "convert the error with `mapErr`" : "give it an error with `okOr`"));
        else
            wrong.fix("change the function's result, or handle both cases with `match`");
        solver_.unify(args[0], Types::Error);
    }

    VariableId payload = hidden(db_[type].args[0], range);
    ExprId success =
        withPattern(ExprKind::Arm, body_[payload].type, range, use(payload, range),
                    variantPattern(type, isResult ? OkVariant : SomeVariant, bindingPattern(payload), range));
    SmallVector<PatternId> parts;
    Arguments reasons;
    if (isResult) {
        VariableId reason = hidden(db_[type].args[1], range);
        parts.push_back(bindingPattern(reason));
        reasons.push_back({.checked = use(reason, range)});
    }
    uint32_t failing = isResult ? ErrVariant : NoneVariant;
    ExprId leave = returning(call({db_[db_[type].decl].members[failing], args}, reasons, range), range);
    ExprId failure = withPattern(ExprKind::Arm, body_[payload].type, range, coerce(leave, body_[payload].type),
                                 variantPattern(type, failing, parts, range));
    return add(ExprKind::Match, body_[payload].type, range, {sequence(value, body_[value].range), success, failure});
}

} // namespace jade

// The dispatch over expressions, the three implicit conversions, and literals of all kinds.

#include "frontend/base/text.h"
#include "frontend/check/body_checker.h"

namespace jade {

ExprId BodyChecker::check(NodeId node, TypeId expected) {
    const Node& syntax = db_[node];
    if (ExprId descriptor = isMeta_ ? checkDescriptor(node, expected) : ExprId()) return descriptor;
    switch (syntax.kind) {
    case NodeKind::Error: return error(syntax.range);
    case NodeKind::Name:
    case NodeKind::Path: return checkName(node, expected);
    case NodeKind::Literal: return checkLiteral(node, false, syntax.range);
    case NodeKind::Interpolation: return checkInterpolation(node);
    case NodeKind::Paren: return check(syntax.children[0], expected);
    case NodeKind::Tuple: return checkTuple(node, expected);
    case NodeKind::List: return checkList(node, expected);
    case NodeKind::Record: return checkRecord(node, expected);
    case NodeKind::StructLiteral: return checkStructLiteral(node, expected);
    case NodeKind::Member: return checkMember(node, expected);
    case NodeKind::Call: return checkCall(node, expected);
    case NodeKind::Bracket: return checkBracket(node, expected);
    case NodeKind::Propagate: return checkPropagate(node);
    case NodeKind::Unary: return checkUnary(node, expected);
    case NodeKind::Binary: return checkBinary(node, expected);
    case NodeKind::Cast: return checkCast(node);
    case NodeKind::Assign: return checkAssignment(node);
    case NodeKind::Lambda: return checkLambda(node, expected);
    case NodeKind::Block: return checkBlock(node, expected);
    case NodeKind::Binding: return checkBinding(node);
    case NodeKind::If: return checkIf(node, expected);
    case NodeKind::While: return checkWhile(node);
    case NodeKind::For: return checkFor(node);
    case NodeKind::Match: return checkMatch(node, expected);
    case NodeKind::Try: return checkTry(node, expected);
    case NodeKind::With:
        return checkWith(db_.tree.items(syntax.children[0]), syntax.children[1], syntax.range,
                         resultVariable(expected, syntax.range));
    case NodeKind::Meta: return checkMeta(node, expected);
    case NodeKind::MetaMember: return checkMetaMember(node);
    case NodeKind::MetaRecord: return checkMetaRecord(node);
    case NodeKind::Throw: return checkThrow(node);
    case NodeKind::Return:
    case NodeKind::Break:
    case NodeKind::Continue: return checkJump(node);
    default: break;
    }
    StringRef found = syntax.kind == NodeKind::Labeled ? "a label" : syntax.kind == NodeKind::Inout ? "`&`" : "a type";
    db_.report(Diag::Expected, syntax.range, "a value", found);
    return error(syntax.range);
}

ExprId BodyChecker::coerce(ExprId value, TypeId expected) {
    TypeId from = typeOf(value);
    TypeId to = solver_.shallow(expected);
    SourceRange range = body_[value].range;
    if (from == to) return value;
    if (from == Types::Never) {
        if (Solver::Variable* unknown = solver_.unknown(to)) unknown->fallback = Types::Never;
        return add(ExprKind::Absurd, to, range, value);
    }
    if (db_[from].kind == TypeKind::Function && db_[to].kind == TypeKind::Function) return widen(value, to);
    solver_.ambiguousRows.reset();
    if (solver_.unifyOpaquely(from, to)) return value;
    bool wrapsOpaquely =
        db_[to].kind == TypeKind::Dyn && shape(from).kind != TypeKind::Dyn && shape(from).kind != TypeKind::Never;
    if (!wrapsOpaquely && (solver_.hidesRealType(from) || solver_.hidesRealType(to))) {
        if (solver_.hidesRealType(from)) reveal(value, range);
        return coerce(value, solver_.exposed(to));
    }
    if (solver_.unify(from, to)) return value;
    if (solver_.ambiguousRows) {
        solver_.reportAmbiguity(*solver_.ambiguousRows, range);
        solver_.unify(to, Types::Error);
        return error(range);
    }
    if (db_[to].kind == TypeKind::Dyn) {
        solver_.defaultLiterals(from);
        oblige({from, db_[to].args[0], range});
        oblige({from, db_.signatures.typeOf(db_[to].isSend ? db_.items.send : db_.items.copyable), range});
        if (db_[to].isSend) oblige({from, db_.signatures.typeOf(db_.items.copyable), range});
        return add(ExprKind::ToDyn, to, range, value);
    }

    // The value of a block is its last item, so that is the place to show.
    while (body_[value].kind == ExprKind::Block && !body_[value].operands.empty()) value = body_[value].operands.back();
    Diagnostic& mismatch = reportMismatch(body_[value].range, to, from);
    if (body_[value].kind == ExprKind::If && from == Types::Unit) mismatch.note("an `if` without `else` has no value");
    if (body_[value].kind >= ExprKind::While && body_[value].kind <= ExprKind::ForList)
        mismatch.note("a loop has no value, and this one can end");
    return error(range);
}

namespace {

/// A function of a type that makes one from just a value of another.
DeclId makerOf(CompilerDB& db, Solver& solver, TypeId wanted, TypeId given) {
    if (db[wanted].kind != TypeKind::Nominal || db[wanted].hasVariables || db[wanted].hasError) return {};
    for (DeclId provide : db.provides.forSubject(wanted)) {
        for (DeclId id : db.signatures.interfaceOf(provide) ? ArrayRef<DeclId>() : ArrayRef(db[provide].members)) {
            const Decl& decl = db[id];
            if (decl.kind != DeclKind::Function || decl.members.size() != 1 || db.decls.hasSelf(id) ||
                decl.modifiers.isPrivate)
                continue;
            const Type& signature = db[db.types.substitute(db.signatures.typeOf(id), db[wanted].args)];
            if (!signature.hasError && signature.result() == wanted &&
                solver.show(signature.args[0]) == solver.show(given))
                return id;
        }
    }
    return {};
}

} // namespace

Diagnostic& BodyChecker::reportMismatch(SourceRange range, TypeId expected, TypeId found) {
    auto describe = [&](TypeId type) {
        const Solver::Variable* literal = solver_.unknown(type);
        if (!literal) return fmt::format("`{}`", solver_.show(type));
        return std::string(literal->kind == Unknown::Float ? "a float" : "an integer");
    };
    Diagnostic& error = db_.report(Diag::TypeMismatch, range, describe(expected), describe(found));
    auto wraps = [&](TypeId outer, TypeId inner) {
        return db_.is(solver_.shallow(outer), db_.items.option) &&
               solver_.show(shape(outer).args[0]) == solver_.show(inner);
    };
    if (isNumber(expected) && isNumber(found))
        error.note("numbers never convert by themselves").fix("convert it with `as {}`", solver_.show(expected));
    else if (wraps(expected, found))
        error.fix("wrap it in `Some(...)`");
    else if (wraps(found, expected))
        error.fix("take the value out with `match`, `if val Some(x) =`, `?` or `unwrapOr`");
    else if (solver_.shallow(expected) == db_.library.strType() && shape(found).isScalar())
        error.fix("interpolate it: \"${{...}}\"");
    else if (describe(expected) == describe(found))
        error.note("these are different types with the same name");
    else if (db_.is(solver_.shallow(expected), db_.items.list) && !db_.is(solver_.shallow(found), db_.items.list))
        error.fix("if it is the only item, put it in brackets: `[...]`");
    else if (DeclId maker = makerOf(db_, solver_, solver_.resolve(expected), found))
        error.fix("write `{}.{}(...)`", db_[shape(expected).decl].name, db_[maker].name);
    // Whatever depended on the two being equal is unknown through this one mistake.
    solver_.unify(found, Types::Error);
    if (!solver_.unknown(expected)) solver_.unify(expected, Types::Error);
    return error;
}

ExprId BodyChecker::number(TypeId type, uint64_t bits, SourceRange range) {
    ExprId id = add(ExprKind::Number, type, range);
    body_[id].bits = bits;
    return id;
}

ExprId BodyChecker::text(StringRef value, SourceRange range) {
    ExprId id = add(ExprKind::Text, db_.library.strType(), range);
    body_[id].text = value;
    return id;
}

ExprId BodyChecker::checkLiteral(NodeId node, bool isNegated, SourceRange range) {
    const Node& syntax = db_[node];
    switch (syntax.op) {
    case Tok::String: return text(syntax.text, range);
    case Tok::True:
    case Tok::False: return number(Types::Bool, syntax.op == Tok::True ? 1 : 0, range);
    case Tok::Char: return number(Types::Char, firstCharacter(syntax.text), range);
    case Tok::Byte: return number(Types::U8, firstCharacter(syntax.text), range);
    default: break;
    }
    // Its value is read once its type is known.
    ExprId id = number(solver_.fresh(syntax.op == Tok::Float ? Unknown::Float : Unknown::Integer, range), 0, range);
    body_[id].text = syntax.text;
    body_[id].op = isNegated ? Tok::Minus : Tok::End;
    return id;
}

/// `{ var out = ""; reserveBytes(&out, guess); part.showInto(&out)...; out }`
ExprId BodyChecker::checkInterpolation(NodeId node) {
    constexpr size_t BytesPerValue = 8;
    constexpr size_t BytesPerText = 16;
    const Node& syntax = db_[node];
    VariableId out = hidden(db_.library.strType(), syntax.range, VariableKind::Var);
    auto target = [&] { return Argument{.checked = use(out, syntax.range), .isImplicit = true}; };
    ExprId guess = number(Types::I64, 0, syntax.range);
    ExprList steps{bind(out, text("", syntax.range))};
    steps.push_back(call({db_.items.reserveBytes}, {target(), {.checked = guess}}, syntax.range));
    for (NodeId part : syntax.children) {
        if (db_[part].op == Tok::String && db_[part].text.empty()) continue;
        ExprId shown = check(part);
        body_[guess].bits += db_[part].op == Tok::String              ? db_[part].text.size()
                             : typeOf(shown) == db_.library.strType() ? BytesPerText
                                                                      : BytesPerValue;
        steps.push_back(callProtocol(db_.items.display, "showInto", shown, {target()}, rangeOf(part)));
    }
    steps.push_back(use(out, syntax.range));
    return sequence(steps, syntax.range);
}

ExprId BodyChecker::checkTuple(NodeId node, TypeId expected) {
    const Node& syntax = db_[node];
    bool isGuided =
        expected && shape(expected).kind == TypeKind::Tuple && shape(expected).args.size() == syntax.children.size();
    Expr tuple{.kind = ExprKind::Aggregate, .range = syntax.range};
    TypeList parts;
    for (auto [position, item] : llvm::enumerate(syntax.children)) {
        parts.push_back(isGuided ? shape(expected).args[position] : fresh(rangeOf(item)));
        tuple.operands.push_back(checkAs(item, parts.back()));
        tuple.slots.push_back(position);
    }
    tuple.type = types_.make(TypeKind::Tuple, solver_.resolveAll(parts));
    return body_.exprs.add(std::move(tuple));
}

ExprId BodyChecker::checkList(NodeId node, TypeId expected) {
    const Node& syntax = db_[node];
    bool isGuided = expected && db_.is(solver_.exposed(expected), db_.items.list);
    TypeId element = isGuided ? shape(expected).args[0] : fresh(syntax.range);
    ExprList items(llvm::map_range(syntax.children, [&](NodeId item) { return checkAs(item, element); }));
    return add(ExprKind::List, db_.library.listOf(element), syntax.range, items);
}

ExprId BodyChecker::checkRecord(NodeId node, TypeId expected) {
    const Node& syntax = db_[node];
    Expr record{.kind = ExprKind::Aggregate, .range = syntax.range};
    SmallVector<std::pair<StringRef, TypeId>> fields;
    for (NodeId field : syntax.children) {
        auto [label, value] = db_[field].parts<2>();
        StringRef name = db_[label].text;
        if (llvm::is_contained(llvm::make_first_range(fields), name)) {
            db_.report(Diag::GivenTwice, rangeOf(label), "field", name);
            continue;
        }
        ArrayRef<StringRef> names = expected ? shape(expected).names : ArrayRef<StringRef>();
        const auto* match = llvm::find(names, name);
        fields.emplace_back(name,
                            match != names.end() ? shape(expected).args[match - names.begin()] : fresh(rangeOf(value)));
        record.operands.push_back(checkAs(value, fields.back().second));
    }
    record.type = types_.record(fields);
    for (StringRef name : llvm::make_first_range(fields))
        record.slots.push_back(llvm::lower_bound(db_[record.type].names, name) - db_[record.type].names.begin());
    return body_.exprs.add(std::move(record));
}

ExprId BodyChecker::checkStructLiteral(NodeId node, TypeId expected) {
    const Node& syntax = db_[node];
    NodeId name = syntax.children[0];
    Arguments fields = written(syntax.children.drop_front());
    auto entity = entityOf(name);
    TypeId type = entity && !db_[entity->decl].isValue() ? typeNamedBy(*entity, rangeOf(name)) : TypeId();
    if (type == Types::Error) return abandon(fields, syntax.range);
    if (type && db_[type].kind == TypeKind::Param && isGeneric()) return postpone(node);
    if (type && solver_.hidesRealType(type)) type = solver_.exposed(type);
    if (type && !mayUse(*entity, type, rangeOf(name))) return abandon(fields, syntax.range);
    if (!type || !db_.is(type, DeclKind::Struct)) {
        Diagnostic& error =
            db_.report(Diag::WrongKind, rangeOf(name), "a struct",
                       entity ? db_.decls.describe(entity->decl) : "variable", db_.sources.text(rangeOf(name)));
        if (entity && (db_[entity->decl].kind == DeclKind::Variant || db_[entity->decl].kind == DeclKind::Newtype))
            error.fix("write `{}(...)`", db_[entity->decl].name);
        return abandon(fields, syntax.range);
    }
    if (!mayConstruct(db_[type].decl, rangeOf(name))) return abandon(fields, syntax.range);
    if (db_.blueprints.isBlueprint(type)) {
        if (expected && db_.blueprints.isBlueprint(solver_.exposed(expected))) solver_.unify(type, expected);
        for (const Obligation& obligation :
             solver_.obligationsOf({db_[type].decl, TypeList(db_[type].args)}, rangeOf(name)))
            oblige(obligation);
        return checkBlueprintLiteral(type, syntax.children.drop_front(), syntax.range);
    }
    return call({db_[type].decl, TypeList(db_[type].args)}, fields, syntax.range, expected);
}

bool BodyChecker::mayConstruct(DeclId type, SourceRange range) {
    // A specialisation that another module declares is no way around the policy of its base.
    if (DeclId base = db_.blueprints.baseOf(type);
        base && !db_.decls.isInSameModule(base, type) && !mayConstruct(base, range))
        return false;
    if (!db_.policies.of(type).isFactory || db_.decls.isInSameModule(type, decl_)) return true;
    db_.report(Diag::FactoryOnly, range, db_[type].name, db_[db_[type].module].name)
        .note("it is declared `:> Create(Factory)`")
        .fix("call a function that makes one");
    return false;
}

} // namespace jade

// `meta` expressions, `meta if` and `meta for`.
#include "frontend/base/limits.h"
#include "frontend/check/body_checker.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade {

ExprId BodyChecker::checkMeta(NodeId node, TypeId expected) {
    NodeId inner = db_[node].children[0];
    NodeKind kind = db_[inner].kind;
    if (kind != NodeKind::If && kind != NodeKind::For) {
        TypeId guide = expected ? solver_.resolve(expected) : TypeId();
        return compileTime(inner, {.expected = guide && !db_[guide].hasVariables ? guide : TypeId()});
    }
    hasMetaControl_ = true;
    if (isGeneric()) return postpone(inner);
    llvm::SaveAndRestore inside(solver_.isInMetaControl, true);
    return kind == NodeKind::If ? checkMetaIf(inner, expected) : checkMetaFor(inner, expected);
}

ExprId BodyChecker::compileTime(NodeId node, ThunkPurpose purpose) {
    SourceRange range = rangeOf(node);
    DeclId thunk = db_.meta.addThunk(node, decl_, purpose);
    const Body& code = db_.bodies.of(thunk);
    if (code.isTemplate) return postpone(node);
    if (!code.isSound) return error(range);
    // A compile-time name, or a field of one, needs no run.
    if (const Expr& value = code[code[Body::Outermost].code]; value.kind == ExprKind::Known)
        return knownValue(ValueId(value.bits), range);
    body_.hasThunks = true;
    ExprId id = add(ExprKind::Evaluate, code.resultType, range);
    body_[id].instance = {thunk, typeArguments()};
    return id;
}

ValueId BodyChecker::valueNow(NodeId node, ThunkPurpose purpose) {
    const Expr& expr = body_[compileTime(node, purpose)];
    if (expr.kind == ExprKind::Error) return {};
    if (purpose.expected && solver_.real(expr.type) != purpose.expected) {
        reportMismatch(expr.range, purpose.expected, expr.type);
        return {};
    }
    return expr.kind == ExprKind::Known ? ValueId(expr.bits) : db_.meta.valueOf(expr.instance);
}

ExprId BodyChecker::knownValue(ValueId value, SourceRange range) {
    ExprId id = add(ExprKind::Known, db_[value].type, range);
    body_[id].bits = value.index;
    return id;
}

bool BodyChecker::isKnown(ExprId expr) const {
    const Expr& value = body_[expr];
    return value.kind == ExprKind::Known ||
           (value.kind == ExprKind::Evaluate && db_[value.instance.decl].kind == DeclKind::Thunk);
}

ExprId BodyChecker::postpone(NodeId node) {
    body_.isTemplate = true;
    skip(node);
    return error(rangeOf(node));
}

void BodyChecker::skip(NodeId node) {
    guessMentions(node);
    for (SmallVector<NodeId> pending{node}; !pending.empty() && !db_.decls.isLibrary(decl_);) {
        const Node& syntax = db_[pending.pop_back_val()];
        llvm::copy_if(syntax.children, std::back_inserter(pending), [](NodeId child) { return bool(child); });
        if (syntax.kind != NodeKind::Name) continue;
        if (VariableId variable = variables_.lookup(syntax.text))
            body_[variable].isUsed = true;
        else
            db_.names.lookup(decl_, syntax.text);
    }
}

ExprId BodyChecker::checkMetaIf(NodeId node, TypeId expected) {
    ArrayRef<NodeId> parts = db_[node].children;
    bool hasElse = parts.size() % 2 == 1;
    skip(node);
    for (; parts.size() >= 2; parts = parts.drop_front(2)) {
        if (db_[parts[0]].kind == NodeKind::Test) {
            db_.report(Diag::Expected, rangeOf(parts[0]), "a condition", "a pattern")
                .fix("bind the value first, with `val name = meta ...`");
            return error(rangeOf(node));
        }
        ValueId holds = valueNow(parts[0], {.expected = Types::Bool});
        if (!holds) return error(rangeOf(node));
        if (db_[holds].bits == 0) continue;
        if (!hasElse) return checkBranch(parts[1], Types::Unit);
        parts = parts.drop_front();
        break;
    }
    if (parts.empty()) return unit(rangeOf(node));
    return check(parts[0], expected);
}

/// Each round is checked anew. Where a value is wanted, they make a tuple, or the list that is expected.
ExprId BodyChecker::checkMetaFor(NodeId node, TypeId expected) {
    auto [pattern, subject, code] = db_[node].parts<3>();
    SourceRange range = rangeOf(node);
    skip(code);
    ValueId list = valueNow(subject, {.wantsList = true});
    if (!list) return error(range);
    if (!db_.is(db_[list].type, db_.items.list)) {
        db_.report(Diag::NotIterable, rangeOf(subject), db_.printer.show(db_[list].type))
            .note("`meta for` takes a list or a range");
        return error(range);
    }
    SmallVector<ValueId> items = db_.values.itemsOf(list);
    metaRounds_ += items.size();
    if (metaRounds_ > limits::MetaRounds) {
        db_.report(Diag::MetaFailed, rangeOf(subject),
                   fmt::format("the `meta for`s of one function have more than {} rounds", limits::MetaRounds));
        return error(range);
    }
    const Type& guide = shape(expected ? expected : Types::Never);
    bool isStatement = expected && solver_.exposed(expected) == Types::Unit;
    bool isList = guide.kind == TypeKind::Nominal && guide.decl == db_.items.list;
    bool isGuided = guide.kind == TypeKind::Tuple && guide.args.size() == items.size();
    ExprList rounds;
    TypeList parts;
    for (auto [position, item] : llvm::enumerate(items)) {
        NameScope scope(*this);
        Meta::Because cause(db_.meta, rangeOf(subject), fmt::format("in the round for `{}`", db_.values.show(item)));
        bindKnown(pattern, item);
        parts.push_back(isStatement ? Types::Unit
                        : isList    ? guide.args[0]
                        : isGuided  ? guide.args[position]
                                    : fresh(rangeOf(code)));
        rounds.push_back(checkBranch(code, parts.back()));
    }
    if (isStatement) return block(rounds, false, range);
    if (isList) return add(ExprKind::List, solver_.exposed(expected), range, rounds);
    ExprId tuple = add(ExprKind::Aggregate, types_.make(TypeKind::Tuple, solver_.resolveAll(parts)), range, rounds);
    llvm::append_range(body_[tuple].slots, llvm::seq<uint32_t>(rounds.size()));
    return tuple;
}

void BodyChecker::bindKnown(NodeId pattern, ValueId value) {
    const Node& syntax = db_[pattern];
    const Value& known = db_[value];
    if (syntax.kind == NodeKind::Name) {
        VariableId variable = declare(syntax.text, known.type, syntax.range, VariableKind::Parameter);
        knowns_[variable] = body_[knownValue(value, syntax.range)];
    } else if (syntax.kind == NodeKind::Tuple && db_[known.type].kind == TypeKind::Tuple &&
               known.parts.size() == syntax.children.size()) {
        for (auto [part, item] : llvm::zip(syntax.children, known.parts)) bindKnown(part, item);
    } else {
        db_.report(Diag::TypeMismatch, syntax.range, fmt::format("a name for a `{}`", db_.printer.show(known.type)),
                   "a pattern that `meta for` cannot match");
        failPattern(pattern);
    }
}

} // namespace jade

// Operators and `as`. On scalars they are built in; on all else they call a protocol.

#include "frontend/check/body_checker.h"

namespace jade {
namespace {

/// After this many operators, a chain goes on from a variable, so that no later phase recurses deeply.
constexpr size_t LongestChain = 64;

bool isShift(Tok op) { return op == Tok::ShiftLeft || op == Tok::ShiftRight; }
bool isEquality(Tok op) { return op == Tok::EqualEqual || op == Tok::BangEqual; }

StringRef methodFor(Tok op) {
    switch (op) {
    case Tok::Plus: return "add";
    case Tok::Minus: return "sub";
    case Tok::Star: return "mul";
    case Tok::Slash: return "div";
    case Tok::Less: return "isLessThan";
    case Tok::LessEqual: return "isAtMost";
    case Tok::Greater: return "isGreaterThan";
    case Tok::GreaterEqual: return "isAtLeast";
    default: return "equals";
    }
}

} // namespace

DeclId BodyChecker::protocolFor(Tok op) const {
    switch (op) {
    case Tok::Plus: return db_.items.add;
    case Tok::Minus: return db_.items.sub;
    case Tok::Star: return db_.items.mul;
    case Tok::Slash: return db_.items.div;
    default: return isEquality(op) ? db_.items.equatable : isComparison(op) ? db_.items.comparable : DeclId();
    }
}

/// With a `family`, whether it is or may become an `Integer` or a `Float`.
bool BodyChecker::isNumber(TypeId type, DeclId family) {
    if (!family) return isNumber(type, db_.items.integer) || isNumber(type, db_.items.floating);
    if (const Solver::Variable* literal = solver_.unknown(type))
        return literal->kind == Unknown::Integer || (literal->kind == Unknown::Float && family == db_.items.floating);
    return db_.markers.has(solver_.shallow(type), family);
}

bool BodyChecker::isBuiltIn(Tok op, TypeId type) {
    if (isComparison(op)) return isNumber(type) || db_[solver_.shallow(type)].isScalar();
    if (op >= Tok::Plus && op <= Tok::Percent) return isNumber(type);
    return isNumber(type, db_.items.integer) || (op >= Tok::Amp && solver_.shallow(type) == Types::Bool);
}

ExprId BodyChecker::checkUnary(NodeId node, TypeId expected) {
    const Node& syntax = db_[node];
    NodeId inner = syntax.children[0];
    if (syntax.op == Tok::Minus && (db_[inner].op == Tok::Integer || db_[inner].op == Tok::Float))
        return checkLiteral(inner, true, syntax.range);
    ExprId operand = check(inner, syntax.op == Tok::Bang           ? Types::Bool
                                  : expected && isNumber(expected) ? expected
                                                                   : TypeId());
    if (syntax.op == Tok::Bang) {
        if (shape(typeOf(operand)).kind == TypeKind::Nominal &&
            solver_.solve(typeOf(operand), db_.signatures.typeOf(db_.items.negation)) == Verdict::Yes)
            return callProtocol(db_.items.negation, "not", operand, {}, syntax.range);
        operand = coerce(operand, Types::Bool);
    }
    if (!isNumber(typeOf(operand))) known(typeOf(operand), rangeOf(inner));
    TypeId type = revealUnless(operand, [&](TypeId opaque) {
        return isNumber(opaque) || (syntax.op == Tok::Minus && solver_.mayProvide(opaque, db_.items.neg));
    });
    if (type == Types::Error) return error(syntax.range);
    if (syntax.op == Tok::Minus && !isNumber(type))
        return callProtocol(db_.items.neg, "neg", operand, {}, syntax.range);
    if (syntax.op == Tok::Tilde && !isNumber(type, db_.items.integer)) {
        db_.report(Diag::InvalidOperand, syntax.range, "~", solver_.show(type));
        return error(syntax.range);
    }
    if (syntax.op == Tok::Tilde) oblige({type, db_.signatures.typeOf(db_.items.integer), syntax.range});
    ExprId id = add(ExprKind::Unary, type, syntax.range, operand);
    body_[id].op = syntax.op;
    return id;
}

ExprId BodyChecker::checkBinary(NodeId node, TypeId expected) {
    SmallVector<NodeId> chain;
    NodeId first = node;
    for (; db_[first].kind == NodeKind::Binary; first = db_[first].children[0]) chain.push_back(first);
    std::ranges::reverse(chain);

    const Node& innermost = db_[chain[0]];
    Argument second{innermost.children[1]};
    ExprId value;
    // In `Red == light`, the right side has to say which enum is meant.
    if (db_[first].kind == NodeKind::Name && isComparison(innermost.op) && isBareVariant(db_[first].text)) {
        second = {.checked = check(second.node)};
        value = check(first, typeOf(second.checked));
    } else {
        bool keepsType = llvm::all_of(chain, [&](NodeId link) { return db_[link].op >= Tok::Plus; });
        value = check(first, keepsType && expected && shape(expected).kind != TypeKind::Dyn &&
                                     shape(expected).kind != TypeKind::Variable
                                 ? expected
                                 : TypeId());
    }

    ExprList steps;
    for (auto [position, link] : llvm::enumerate(chain)) {
        const Node& syntax = db_[link];
        if (position % LongestChain == LongestChain - 1) {
            VariableId soFar = hidden(typeOf(value), syntax.range);
            steps.push_back(bind(soFar, value));
            value = use(soFar, body_[value].range);
        }
        value = applyOperator(syntax.op, value, position == 0 ? second : Argument{syntax.children[1]}, syntax.range);
    }
    if (steps.empty()) return value;
    steps.push_back(value);
    return sequence(steps, rangeOf(node));
}

ExprId BodyChecker::applyOperator(Tok op, ExprId left, Argument right, SourceRange range) {
    if (right.node && db_[right.node].kind == NodeKind::Profile) return checkProfile(left, right.node, range);
    if (op == Tok::AmpAmp || op == Tok::PipePipe) {
        left = coerce(left, Types::Bool);
        ExprId id = add(ExprKind::Binary, Types::Bool, range, {left, checkArgument(right, Types::Bool)});
        body_[id].op = op;
        return id;
    }
    if (op == Tok::DotDot || op == Tok::DotDotEqual) {
        Instance type{op == Tok::DotDot ? db_.items.range : db_.items.closedRange};
        return call(instantiate(type, {}, range), {{.checked = left}, right}, range);
    }

    // Where the left side is still unknown, the right side may tell.
    if (solver_.unknown(typeOf(left)) && !isNumber(typeOf(left))) solveObligations();
    if (solver_.unknown(typeOf(left)) && !isNumber(typeOf(left)) && !isShift(op))
        right = {.checked = checkArgument(right, typeOf(left))};
    TypeId type = revealForOperator(left, op);
    if (type == Types::Error) return abandon(right, range);
    if (isBuiltIn(op, type)) return applyToScalars(op, left, right.node ? check(right.node) : right.checked, range);

    DeclId protocol = protocolFor(op);
    if (!protocol) {
        Diagnostic& error = db_.report(Diag::InvalidOperand, range, spelling(op), solver_.show(type));
        if (db_.is(type, DeclKind::Newtype)) error.fix("use its `.value`");
        return abandon(right, range);
    }
    size_t errorsBefore = db_.diagnostics.errorCount();
    ExprId result = callProtocol(protocol, methodFor(op), left, {right}, range);
    if (db_.diagnostics.errorCount() > errorsBefore && !isComparison(op)) return error(range);
    if (op != Tok::BangEqual) return result;
    ExprId negated = add(ExprKind::Unary, Types::Bool, range, result);
    body_[negated].op = Tok::Bang;
    return negated;
}

ExprId BodyChecker::applyToScalars(Tok op, ExprId left, ExprId right, SourceRange range) {
    TypeId type = typeOf(left);
    // `2.0 * vector` may have a provide.
    if (DeclId protocol = protocolFor(op);
        protocol && !isComparison(op) && shape(typeOf(right)).kind == TypeKind::Nominal) {
        for (TypeId candidate : {type, Types::I64, Types::F64}) {
            if (solver_.solve(candidate, types_.nominal(protocol, typeOf(right))) == Verdict::Yes &&
                solver_.unify(type, candidate))
                return callProtocol(protocol, methodFor(op), left, {{.checked = right}}, range);
        }
    }
    if (!isShift(op))
        right = coerce(right, type);
    else if (!isNumber(solver_.exposed(typeOf(right)), db_.items.integer))
        right = coerce(right, Types::I64);
    bool needsIntegers = op >= Tok::PlusWrap && typeOf(left) != Types::Bool;
    for (ExprId operand : {left, right})
        if (needsIntegers) oblige({typeOf(operand), db_.signatures.typeOf(db_.items.integer), range});
    ExprId id = add(ExprKind::Binary, isComparison(op) ? Types::Bool : type, range, {left, right});
    body_[id].op = op;
    return id;
}

ExprId BodyChecker::checkCast(NodeId node) {
    auto [inner, written] = db_[node].parts<2>();
    SourceRange range = rangeOf(node);
    TypeId to = resolveType(written);
    ExprId value = check(inner);
    // A literal that only `u64` can hold is meant to be one.
    if (to == Types::U64 && db_[inner].op == Tok::Integer) solver_.unify(typeOf(value), to);
    TypeId from = known(typeOf(value), rangeOf(inner));
    if (from == Types::Error || to == Types::Error) return add(ExprKind::Error, to, range);
    if (shape(to).kind == TypeKind::Dyn || shape(from).kind == TypeKind::Never) return coerce(value, to);

    auto isInteger = [&](TypeId type) { return isNumber(type, db_.items.integer); };
    from = solver_.exposed(from);
    TypeId target = solver_.exposed(to);
    bool fits = (isNumber(from) && (isNumber(target) || target == Types::Char)) ||
                (from == Types::Char && (isNumber(target) || target == from)) ||
                (from == Types::Bool && isInteger(target));
    if (fits) return add(ExprKind::Cast, to, range, value);
    Diagnostic& error = db_.report(Diag::InvalidCast, range, solver_.show(from), solver_.show(to));
    if (to == db_.library.strType())
        error.fix("interpolate it: \"${{...}}\"");
    else if (from == db_.library.strType())
        error.fix("parse it with `toInt()` or `toFloat()`");
    else if (to == Types::Bool)
        error.fix("compare it, as in `x != 0`");
    else
        error.note("`as` converts among numbers and `char`, and from `bool` to an integer");
    return add(ExprKind::Error, to, range);
}

} // namespace jade

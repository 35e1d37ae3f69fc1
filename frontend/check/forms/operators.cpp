// Operators and `as`. See operators.h.

#include "frontend/check/forms/operators.h"

#include "frontend/check/blueprints/profiles.h"
#include "frontend/check/forms/arguments.h"
#include "frontend/check/forms/blocks.h"
#include "frontend/check/forms/calls.h"
#include "frontend/check/forms/literals.h"
#include "frontend/check/forms/names.h"
#include "frontend/check/inference/scopes.h"
#include "frontend/check/inference/templates.h"
#include "frontend/check/inference/unknowns.h"
#include "frontend/syntax/views.h"

namespace jade {
namespace {

/// After this many operators, a chain goes on from a variable, so that no later phase recurses deeply.
constexpr size_t LongestChain = 64;

bool isShift(Tok op) { return op == Tok::ShiftLeft || op == Tok::ShiftRight; }

bool isEquality(Tok op) { return op == Tok::EqualEqual || op == Tok::BangEqual; }

StringRef methodOfComparison(Tok op) {
    switch (op) {
    case Tok::Less: return "isLessThan";
    case Tok::LessEqual: return "isAtMost";
    case Tok::Greater: return "isGreaterThan";
    case Tok::GreaterEqual: return "isAtLeast";
    default: return "equals";
    }
}

/// Whether a type can have the operator through a protocol. Reports an error if not. For the commonest operators that
/// is left to the call, whose error says more about the missing provide.
bool mayHaveOperator(BodyChecker& checker, Tok op, TypeId type, SourceRange range) {
    CompilerDB& db = checker.db;
    DeclId protocol = protocolOfOperator(checker, op);
    if (protocol && (isComparison(op) || op <= Tok::Slash)) return true;
    if (protocol && checker.solver.mayProvide(checker.solver.withDefaultLiterals(type), protocol)) return true;
    Diagnostic& error = db.report(Diag::InvalidOperand, range, spelling(op), checker.solver.show(type));
    if (db.is(type, DeclKind::Newtype)) error.fix("use its `.value`");
    if (protocol && db[type].kind == TypeKind::Nominal && !db.decls.isLibrary(db[type].decl))
        error.fix("provide `{}` for it", db[protocol].name);
    return false;
}

/// Decides the `Out` among the type arguments of an operator's method as early as possible, since the code around the
/// operator often needs it. Where the operands leave several provides to choose from, it is the type of the left one.
void settleResult(BodyChecker& checker, DeclId protocol, ArrayRef<TypeId> args) {
    Solver& solver = checker.solver;
    if (solver.unknown(args.back())) checker.unknowns.solveObligations();
    if (!solver.unknown(args.back())) return;
    TypeList keepingType(args.drop_front());
    keepingType.back() = args.front();
    if (solver.solve(args.front(), checker.types.nominal(protocol, keepingType)) != Verdict::No)
        solver.unify(args.back(), args.front());
}

/// Calls the first method of a protocol whose last parameter is `Out`.
ExprId callOperator(BodyChecker& checker, DeclId protocol, ExprId left, Arguments rest, SourceRange range) {
    Instance method = instantiate(checker, {checker.db[protocol].members[0], {checker.typeOf(left)}}, {}, range);
    rest.insert(rest.begin(), {.checked = left, .isImplicit = true});
    size_t errorsBefore = checker.db.diagnostics.errorCount();
    ExprId result = buildCall(checker, method, rest, range);
    if (checker.db.diagnostics.errorCount() == errorsBefore) settleResult(checker, protocol, method.args);
    if (checker.db.diagnostics.errorCount() == errorsBefore) return result;
    checker.solver.unify(method.args.back(), Types::Error);
    return checker.error(range);
}

} // namespace

DeclId protocolOfOperator(BodyChecker& checker, Tok op) {
    CompilerDB& db = checker.db;
    switch (op) {
    case Tok::Plus: return db.items.add;
    case Tok::Minus: return db.items.sub;
    case Tok::Star: return db.items.mul;
    case Tok::Slash: return db.items.div;
    case Tok::Percent: return db.items.rem;
    case Tok::Amp: return db.items.bitAnd;
    case Tok::Pipe: return db.items.bitOr;
    case Tok::Caret: return db.items.bitXor;
    case Tok::ShiftLeft: return db.items.shl;
    case Tok::ShiftRight: return db.items.shr;
    default: return isEquality(op) ? db.items.equatable : isComparison(op) ? db.items.comparable : DeclId();
    }
}

bool isNumberType(BodyChecker& checker, TypeId type, DeclId family) {
    CompilerDB& db = checker.db;
    if (!family) return isNumberType(checker, type, db.items.integer) || isNumberType(checker, type, db.items.floating);
    if (const Solver::Variable* literal = checker.solver.unknown(type))
        return literal->kind == Solver::Unknown::Integer ||
               (literal->kind == Solver::Unknown::Float && family == db.items.floating);
    return db.markers.has(checker.solver.shallow(type), family);
}

bool isBuiltInOperator(BodyChecker& checker, Tok op, TypeId type) {
    if (isComparison(op)) return isNumberType(checker, type) || checker.db[checker.solver.shallow(type)].isScalar();
    if (op >= Tok::Plus && op <= Tok::Percent) return isNumberType(checker, type);
    return isNumberType(checker, type, checker.db.items.integer) ||
           (op >= Tok::Amp && checker.solver.shallow(type) == Types::Bool);
}

ExprId checkUnary(BodyChecker& checker, NodeId node, TypeId expected) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    auto syntax = db.tree.as<ast::Unary>(node);
    NodeId inner = syntax.operand;
    if (syntax.op == Tok::Minus && (db[inner].op == Tok::Integer || db[inner].op == Tok::Float))
        return checkLiteral(checker, inner, true, syntax.range);

    ExprId operand = checker.check(inner, syntax.op == Tok::Bang                        ? Types::Bool
                                          : expected && isNumberType(checker, expected) ? expected
                                                                                        : TypeId());
    if (syntax.op == Tok::Bang) {
        if (checker.shape(checker.typeOf(operand)).kind == TypeKind::Nominal &&
            solver.solve(checker.typeOf(operand), db.signatures.typeOf(db.items.negation)) == Verdict::Yes)
            return callProtocol(checker, db.items.negation, "not", operand, {}, syntax.range);
        operand = checker.coerce(operand, Types::Bool);
    }

    if (!isNumberType(checker, checker.typeOf(operand)))
        checker.unknowns.requireKnown(checker.typeOf(operand), checker.rangeOf(inner));
    TypeId type = revealUnless(checker, operand, [&](TypeId opaque) {
        return isNumberType(checker, opaque) || (syntax.op == Tok::Minus && solver.mayProvide(opaque, db.items.neg)) ||
               (syntax.op == Tok::Tilde && solver.mayProvide(opaque, db.items.bitNot));
    });
    if (type == Types::Error) return checker.error(syntax.range);
    if (syntax.op == Tok::Minus && !isNumberType(checker, type))
        return callOperator(checker, db.items.neg, operand, {}, syntax.range);
    if (syntax.op == Tok::Tilde && !isNumberType(checker, type, db.items.integer)) {
        if (!isNumberType(checker, type) && solver.mayProvide(type, db.items.bitNot))
            return callOperator(checker, db.items.bitNot, operand, {}, syntax.range);
        db.report(Diag::InvalidOperand, syntax.range, "~", solver.show(type));
        return checker.error(syntax.range);
    }
    if (syntax.op == Tok::Tilde) checker.unknowns.oblige({type, db.signatures.typeOf(db.items.integer), syntax.range});
    return checker.body.add(type, syntax.range, UnaryExpr{syntax.op, operand});
}

ExprId checkBinary(BodyChecker& checker, NodeId node, TypeId expected) {
    CompilerDB& db = checker.db;
    SmallVector<NodeId> chain;
    NodeId first = node;
    for (; db[first].kind == NodeKind::Binary; first = db.tree.as<ast::Binary>(first).left) chain.push_back(first);
    std::ranges::reverse(chain);

    auto innermost = db.tree.as<ast::Binary>(chain[0]);
    Argument second{innermost.right};
    ExprId value;
    // In `Red == light`, the right side has to say which enum is meant.
    if (db[first].kind == NodeKind::Name && isComparison(innermost.op) && isBareVariant(checker, db[first].text)) {
        second = {.checked = checker.check(second.node)};
        value = checker.check(first, checker.typeOf(second.checked));
    } else {
        bool keepsType = llvm::all_of(chain, [&](NodeId link) { return db[link].op >= Tok::Plus; });
        bool isGuided = keepsType && expected && checker.shape(expected).kind != TypeKind::Dyn &&
                        checker.shape(expected).kind != TypeKind::Variable;
        value = checker.check(first, isGuided ? expected : TypeId());
    }

    ExprList steps;
    for (auto [position, link] : llvm::enumerate(chain)) {
        auto syntax = db.tree.as<ast::Binary>(link);
        if (position % LongestChain == LongestChain - 1) {
            VariableId soFar = checker.scopes.declareHidden(checker.typeOf(value), syntax.range);
            steps.push_back(bindVariable(checker, soFar, value));
            value = checker.scopes.use(soFar, checker.body[value].range);
        }
        value = applyOperator(checker, syntax.op, value, position == 0 ? second : Argument{syntax.right}, syntax.range);
    }
    if (steps.empty()) return value;
    steps.push_back(value);
    return checker.sequence(steps, checker.rangeOf(node));
}

ExprId applyOperator(BodyChecker& checker, Tok op, ExprId left, Argument right, SourceRange range) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    if (right.node && db[right.node].kind == NodeKind::Profile) return checkProfile(checker, left, right.node, range);
    if (op == Tok::AmpAmp || op == Tok::PipePipe) {
        left = checker.coerce(left, Types::Bool);
        return checker.body.add(Types::Bool, range, BinaryExpr{op, left, checkArgument(checker, right, Types::Bool)});
    }
    if (op == Tok::DotDot || op == Tok::DotDotEqual) {
        Instance type{op == Tok::DotDot ? db.items.range : db.items.closedRange};
        return buildCall(checker, instantiate(checker, type, {}, range), {{.checked = left}, right}, range);
    }

    // If the type of the left side is still unknown, the right side may tell it.
    if (solver.unknown(checker.typeOf(left)) && !isNumberType(checker, checker.typeOf(left)))
        checker.unknowns.solveObligations();
    if (solver.unknown(checker.typeOf(left)) && !isNumberType(checker, checker.typeOf(left)) && !isShift(op))
        right = {.checked = checkArgument(checker, right, checker.typeOf(left))};
    TypeId type = revealForOperator(checker, left, op);
    if (type == Types::Error) return abandonCall(checker, right, range);
    if (isBuiltInOperator(checker, op, type))
        return applyToScalars(checker, op, left, right.node ? checker.check(right.node) : right.checked, range);

    if (!mayHaveOperator(checker, op, type, range)) return abandonCall(checker, right, range);
    DeclId protocol = protocolOfOperator(checker, op);
    if (!isComparison(op)) return callOperator(checker, protocol, left, {right}, range);
    ExprId result = callProtocol(checker, protocol, methodOfComparison(op), left, {right}, range);
    return op == Tok::BangEqual ? checker.body.add(Types::Bool, range, UnaryExpr{Tok::Bang, result}) : result;
}

ExprId applyToScalars(BodyChecker& checker, Tok op, ExprId left, ExprId right, SourceRange range) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    TypeId type = checker.typeOf(left);
    // A provide may give the operator to a number and another type, as in `2.0 * vector`.
    if (DeclId protocol = protocolOfOperator(checker, op);
        protocol && !isComparison(op) && checker.shape(checker.typeOf(right)).kind == TypeKind::Nominal) {
        for (TypeId candidate : {type, Types::I64, Types::F64, Types::F32, Types::I32, Types::U64, Types::U32}) {
            if (solver.unknown(candidate) || !solver.couldUnify(type, candidate)) continue;
            TypeId result = checker.fresh({});
            Verdict verdict = solver.solve(candidate, checker.types.nominal(protocol, {checker.typeOf(right), result}));
            if (solver.unknown(result)) solver.unify(result, Types::Unit);
            if (verdict != Verdict::No && solver.unify(type, candidate))
                return callOperator(checker, protocol, left, {{.checked = right}}, range);
        }
    }
    if (!isShift(op))
        right = checker.coerce(right, type);
    else if (!isNumberType(checker, solver.exposed(checker.typeOf(right)), db.items.integer))
        right = checker.coerce(right, Types::I64);
    bool needsIntegers = op >= Tok::PlusWrap && checker.typeOf(left) != Types::Bool;
    for (ExprId operand : {left, right})
        if (needsIntegers)
            checker.unknowns.oblige({checker.typeOf(operand), db.signatures.typeOf(db.items.integer), range});
    return checker.body.add(isComparison(op) ? Types::Bool : type, range, BinaryExpr{op, left, right});
}

ExprId callAssignOperator(BodyChecker& checker, Tok op, ExprId place, Argument right, SourceRange range) {
    CompilerDB& db = checker.db;
    Solver& solver = checker.solver;
    TypeId type = checker.typeOf(place);
    if (!mayHaveOperator(checker, op, type, range)) return abandonCall(checker, right, range);
    DeclId protocol = protocolOfOperator(checker, op);
    Instance method = instantiate(checker, {db[protocol].members[1], {type}}, {}, range);
    ExprId call = buildCall(checker, method, {{.checked = place, .isImplicit = true}, right}, range);

    TypeId result = method.args.back();
    settleResult(checker, protocol, method.args);
    if (!solver.unify(result, type))
        db.report(Diag::ResultNotAssignable, range, spelling(op), solver.show(result), solver.show(type))
            .fix("write `{}`, and give the result a name of its own", spelling(op));
    return call;
}

ExprId checkCast(BodyChecker& checker, NodeId node) {
    CompilerDB& db = checker.db;
    Body& body = checker.body;
    Solver& solver = checker.solver;
    auto syntax = db.tree.as<ast::Cast>(node);
    NodeId inner = syntax.value;
    SourceRange range = checker.rangeOf(node);
    TypeId to = checker.resolveType(syntax.type);
    ExprId value = checker.check(inner);
    // A literal that only `u64` can hold is meant to be one.
    if (to == Types::U64 && db[inner].op == Tok::Integer) solver.unify(checker.typeOf(value), to);
    TypeId from = checker.unknowns.requireKnown(checker.typeOf(value), checker.rangeOf(inner));
    if (from == Types::Error || to == Types::Error) return body.add(to, range, ErrorExpr{});
    if (checker.shape(to).kind == TypeKind::Dyn || checker.shape(from).kind == TypeKind::Never)
        return checker.coerce(value, to);

    auto isInteger = [&](TypeId type) { return isNumberType(checker, type, db.items.integer); };
    from = solver.exposed(from);
    TypeId target = solver.exposed(to);
    bool fits = (isNumberType(checker, from) && (isNumberType(checker, target) || target == Types::Char)) ||
                (from == Types::Char && (isNumberType(checker, target) || target == from)) ||
                (from == Types::Bool && isInteger(target));
    if (fits) return body.add(to, range, CastExpr{value});
    Diagnostic& error = db.report(Diag::InvalidCast, range, solver.show(from), solver.show(to));
    if (to == db.library.strType())
        error.fix("interpolate it: \"${{...}}\"");
    else if (from == db.library.strType())
        error.fix("parse it with `toInt()` or `toFloat()`");
    else if (to == Types::Bool)
        error.fix("compare it, as in `x != 0`");
    else
        error.note("`as` converts among numbers and `char`, and from `bool` to an integer");
    return body.add(to, range, ErrorExpr{});
}

} // namespace jade

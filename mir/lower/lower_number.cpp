// Arithmetic with its checks, comparisons and conversions.

#include "mir/lower/body_lowering.h"

#include <cmath>
#include <llvm/Support/SaveAndRestore.h>

namespace jade::mir {
namespace {

constexpr uint64_t LastCharacter = 0x10FFFF;
constexpr uint64_t FirstSurrogate = 0xD800;
constexpr uint64_t SurrogateCount = 0x800;

Comparison comparisonFor(Tok op) {
    return static_cast<Comparison>(static_cast<int>(op) - static_cast<int>(Tok::EqualEqual));
}

Op instructionFor(Tok op) {
    switch (op) {
    case Tok::Plus:
    case Tok::PlusWrap: return Op::Add;
    case Tok::Minus:
    case Tok::MinusWrap: return Op::Sub;
    case Tok::Star:
    case Tok::StarWrap: return Op::Mul;
    case Tok::Slash: return Op::Div;
    case Tok::Percent: return Op::Rem;
    case Tok::ShiftLeft: return Op::ShiftLeft;
    case Tok::ShiftRight: return Op::ShiftRight;
    case Tok::Amp: return Op::And;
    case Tok::Caret: return Op::Xor;
    default: return Op::Or;
    }
}

uint64_t highestOf(const Type& type) {
    if (type.kind == TypeKind::Bool) return 1;
    return type.kind == TypeKind::Char ? LastCharacter : llvm::maxUIntN(type.bitWidth() - unsigned(type.isSigned()));
}

} // namespace

Operand BodyLowering::lowerUnary(const UnaryExpr& unary, TypeId type) {
    Operand operand = view(unary.operand);
    if (unary.op != Tok::Minus)
        return compute(Op::Xor, type, {operand, integer(type, unary.op == Tok::Bang ? 1 : UINT64_MAX)});
    if (db_[type].isFloat()) return compute(Op::Negate, type, operand);
    Place result = addLocal(type);
    arithmetic(Tok::Minus, result, integer(type, 0), operand);
    return Operand::read(result);
}

Operand BodyLowering::lowerBinary(const BinaryExpr& binary, TypeId type) {
    Place result = addLocal(type);
    if (binary.isShortCircuit()) {
        BlockId done = addBlock();
        assign(result, value(binary.left));
        require(binary.op == Tok::AmpAmp ? Comparison::NotEqual : Comparison::Equal, Operand::read(result),
                integer(type, 0), done);
        lowerBranch(binary.right, result);
        jump(done);
        moveTo(done);
        return Operand::read(result);
    }
    Operand left = hold(binary.left, during(binary.right));
    Operand right = view(binary.right);
    if (isComparison(binary.op))
        append(
            {.op = Op::Compare, .result = result, .operands = {left, right}, .comparison = comparisonFor(binary.op)});
    else
        arithmetic(binary.op, result, left, right);
    return Operand::read(result);
}

void BodyLowering::arithmetic(Tok op, Place result, const Operand& a, Operand b) {
    const Type& type = db_[result.type];
    bool mayOverflow = type.isInteger() && op <= Tok::Star;
    if (type.isInteger() && (op == Tok::Slash || op == Tok::Percent)) {
        if (!b.isConstant() || b.value == 0)
            guard(Comparison::NotEqual, b, integer(result.type, 0), rt::Trap::DivisionByZero);
        mayOverflow =
            op == Tok::Slash && type.isSigned() && (!b.isConstant() || b.value == llvm::maxUIntN(type.bitWidth()));
    }
    if (op == Tok::ShiftLeft || op == Tok::ShiftRight) {
        if (!b.isConstant() || convert(b, Types::U64).value >= type.bitWidth())
            guard(Comparison::Less, convert(b, Types::U64), integer(Types::U64, type.bitWidth()), rt::Trap::Shift);
        b = convert(b, result.type);
    }
    Instruction instruction{instructionFor(op), result, {a, b}};
    mayOverflow ? emitFallible(instruction) : append(instruction);
}

Operand BodyLowering::lowerCast(const Operand& from, TypeId type) {
    const Type& source = db_[from.type()];
    const Type& target = db_[type];
    auto check = [&](Comparison comparison, const Operand& a, const Operand& b) {
        guard(comparison, a, b, rt::Trap::Conversion);
    };
    if (target.isFloat()) return compute(Op::Convert, type, from);
    if (source.isFloat()) {
        if (type == Types::Char) return lowerCast(lowerCast(from, Types::U32), type);
        // Both bounds lie just outside the range. Below -2^63, the next double is 2048 away.
        double limit = std::ldexp(1.0, static_cast<int>(target.bitWidth()) - int(target.isSigned()));
        double below = !target.isSigned()       ? -1.0
                       : target.bitWidth() < 64 ? -limit - 1
                                                : std::nextafter(-limit, -INFINITY);
        Operand wide = convert(from, Types::F64);
        check(Comparison::Greater, wide, real(Types::F64, below));
        check(Comparison::Less, wide, real(Types::F64, limit));
        return compute(Op::Convert, type, wide);
    }

    if (source.isSigned() && (!target.isSigned() || target.bitWidth() < source.bitWidth()))
        check(Comparison::GreaterEqual, from, integer(from.type(), target.isSigned() ? ~highestOf(target) : 0));
    if (highestOf(source) > highestOf(target))
        check(Comparison::LessEqual, from, integer(from.type(), highestOf(target)));
    if (type == Types::Char && from.type() != type && highestOf(source) >= FirstSurrogate) {
        Operand distance =
            compute(Op::Sub, Types::U32, {convert(from, Types::U32), integer(Types::U32, FirstSurrogate)});
        check(Comparison::GreaterEqual, distance, integer(Types::U32, SurrogateCount));
    }
    return from.isConstant() ? convert(from, type) : compute(Op::Convert, type, from);
}

void BodyLowering::branchOn(ExprId id, BlockId yes, BlockId no) {
    const Expr& expr = body_[id];
    llvm::SaveAndRestore at(location, expr.range.begin);
    // The only unary operator on a `bool` is `!`.
    if (const auto* negation = expr.tryAs<UnaryExpr>()) return branchOn(negation->operand, no, yes);
    const auto* binary = expr.tryAs<BinaryExpr>();
    if (binary && binary->isShortCircuit()) {
        BlockId second = addBlock();
        bool isAnd = binary->op == Tok::AmpAmp;
        branchOn(binary->left, isAnd ? second : yes, isAnd ? no : second);
        moveTo(second);
        return branchOn(binary->right, yes, no);
    }
    Mark temporaries = mark();
    bool compares = binary && isComparison(binary->op);
    Operand left = compares ? hold(binary->left, during(binary->right)) : view(id);
    Operand right = compares ? view(binary->right) : integer(Types::Bool, 0);
    Comparison comparison = compares ? comparisonFor(binary->op) : Comparison::NotEqual;
    if (mark() > temporaries) {
        Place truth = addLocal(Types::Bool);
        append({.op = Op::Compare, .result = truth, .operands = {left, right}, .comparison = comparison});
        end(temporaries, Life::Scope);
        return branch(Comparison::NotEqual, Operand::read(truth), integer(Types::Bool, 0), yes, no);
    }
    branch(comparison, left, right, yes, no);
}

} // namespace jade::mir

// The value of a number literal. See numbers.h.

#include "frontend/check/forms/numbers.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/Support/Error.h>

namespace jade {
namespace {

Diagnostic& reportOutOfRange(BodyChecker& checker, const Expr& literal, TypeId type) {
    CompilerDB& db = checker.db;
    return db.report(Diag::LiteralOutOfRange, literal.range, db.sources.text(literal.range), db.printer.show(type));
}

/// `magnitude` is the value of the digits if they are those of an integer, and is null otherwise.
void readFloat(BodyChecker& checker, Expr& literal, TypeId type, StringRef digits, const llvm::APInt* magnitude) {
    CompilerDB& db = checker.db;
    auto& number = literal.as<NumberExpr>();
    auto rounded = [&](const llvm::fltSemantics& format) {
        llvm::APFloat value(format);
        if (magnitude)
            value.convertFromAPInt(*magnitude, false, llvm::RoundingMode::NearestTiesToEven);
        else
            llvm::consumeError(value.convertFromString(digits, llvm::RoundingMode::NearestTiesToEven).takeError());
        return number.isNegated ? -value : value;
    };
    llvm::APFloat single = rounded(llvm::APFloat::IEEEsingle());
    llvm::APFloat own = db[type].kind == TypeKind::F32 ? single : rounded(llvm::APFloat::IEEEdouble());
    if (own.isInfinity())
        reportOutOfRange(checker, literal, type);
    else if (db[type].kind != TypeKind::F64 && single.isInfinity())
        reportOutOfRange(checker, literal, type).note("`{}` may be `f32`", db.printer.show(type));
    number.asF64 = own.convertToDouble();
    number.asF32 = single.convertToFloat();
}

void readInteger(BodyChecker& checker, Expr& literal, TypeId type, const llvm::APInt& magnitude) {
    auto& number = literal.as<NumberExpr>();
    const Type& info = checker.db[type];
    // A literal for any `T: Integer` must fit all eight types.
    unsigned valueBits = info.isInteger() ? info.bitWidth() - unsigned(info.isSigned()) : 7;
    uint64_t highest = llvm::maxUIntN(valueBits);
    uint64_t lowest = info.isSigned() ? highest + 1 : 0;
    if (magnitude.ugt(number.isNegated ? lowest : highest))
        reportOutOfRange(checker, literal, type)
            .note("`{}` holds {}{} to {}", checker.db.printer.show(type), lowest != 0 ? "-" : "", lowest, highest);
    number.integer = number.isNegated ? -magnitude.getLimitedValue() : magnitude.getLimitedValue();
}

} // namespace

void finishNumber(BodyChecker& checker, Expr& literal) {
    CompilerDB& db = checker.db;
    std::string digits = literal.as<NumberExpr>().digits.str();
    if (digits.empty()) return;
    TypeId type = checker.solver.real(literal.type);
    if (db[type].hasError) return;

    std::erase(digits, '_');
    bool hasRadix =
        digits.size() > 2 && digits[0] == '0' && llvm::isAlpha(digits[1]) && llvm::toLower(digits[1]) != 'e';
    bool isInteger = hasRadix || llvm::all_of(digits, llvm::isDigit);
    // Reading takes quadratic time, and no type holds a number that has more digits than this in any radix.
    constexpr size_t MostDigits = 1024;
    if (isInteger && StringRef(digits).drop_front(hasRadix ? 2 : 0).ltrim('0').size() > MostDigits) {
        reportOutOfRange(checker, literal, type);
        return;
    }

    llvm::APInt magnitude;
    isInteger = isInteger && !StringRef(digits).getAsInteger(hasRadix ? 0 : 10, magnitude);
    if (db.markers.has(type, db.items.floating))
        readFloat(checker, literal, type, digits, isInteger ? &magnitude : nullptr);
    else
        readInteger(checker, literal, type, magnitude);
}

} // namespace jade

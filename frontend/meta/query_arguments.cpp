// Checks the numbers in the arguments of a question before it is answered.
//
// The library only passes on numbers that the compiler has given out. Should a program ever make one up, the result
// is a diagnostic, and the method that answers need not look for that itself.

#include "frontend/meta/query.h"

namespace jade {
namespace {

bool isInOneFile(const Sources& sources, SourceRange range) {
    if (range.begin == 0 || range.begin > range.end) return false;
    const SourceFile& file = sources[sources.fileAt(range.begin)];
    return range.end <= file.firstOffset + file.text.size();
}

} // namespace

bool Query::fits(ValueId given, questions::Check check) const {
    using enum questions::Check;
    if (check == None) return true;
    auto number = static_cast<int64_t>(values_[given].bits);
    DeclId decl = meta_.numbering.decl(number);
    TypeId type = meta_.numbering.type(number);
    auto isA = [&](DeclKind kind) { return decl && db_[decl].kind == kind; };
    auto isType = [&](ValueId item) { return fits(item, AnyType); };
    auto isVariant = [&](ValueId item) { return fits(values_[item].parts[1], TypeNumbers); };
    switch (check) {
    case None: break;
    case AnyType: return static_cast<bool>(type);
    case DeclaredType: return type && db_[type].kind == TypeKind::Nominal;
    case TypeOrNone: return type || number == -1;
    case TypeNumbers: return llvm::all_of(values_.itemsOf(given), isType);
    case Variants: return llvm::all_of(values_.itemsOf(given), isVariant);
    case Declaration: return decl && db_[decl].module;
    case Field: return isA(DeclKind::Field);
    case BlueprintField: return isA(DeclKind::Field) && db_[db_[decl].parent].modifiers.isBlueprint;
    case Protocol: return isA(DeclKind::Protocol);
    case AnyValue: return values_[given].bits < values_.size();
    case PlaceOrZero: return number == 0 || isInOneFile(db_.sources, {uint32_t(number >> 32), uint32_t(number)});
    }
    return true;
}

} // namespace jade

// Checks the numbers in a question before a topic relies on them.
//
// The library only passes on numbers that the compiler has given out. Should a program ever make one up, the result
// is a diagnostic, and no topic has to look for that itself.

#include "frontend/meta/query.h"

namespace jade {
namespace {

bool isInOneFile(const Sources& sources, SourceRange range) {
    if (range.begin == 0 || range.begin > range.end) return false;
    const SourceFile& file = sources[sources.fileAt(range.begin)];
    return range.end <= file.firstOffset + file.text.size();
}

} // namespace

bool Query::fits(ValueId given, char form) const {
    auto number = static_cast<int64_t>(values_[given].bits);
    DeclId decl = meta_.numbering.decl(number);
    TypeId type = meta_.numbering.type(number);
    auto isA = [&](DeclKind kind) { return decl && db_[decl].kind == kind; };
    switch (form) {
    case 't': return static_cast<bool>(type);
    case 'n': return type && db_[type].kind == TypeKind::Nominal;
    case 'o': return type || number == -1;
    case 'l': return llvm::all_of(values_.itemsOf(given), [&](ValueId item) { return fits(item, 't'); });
    case 'e':
        return llvm::all_of(values_.itemsOf(given), [&](ValueId item) { return fits(values_[item].parts[1], 'l'); });
    case 'd': return decl && db_[decl].module;
    case 'f': return isA(DeclKind::Field);
    case 'b': return isA(DeclKind::Field) && db_[db_[decl].parent].modifiers.isBlueprint;
    case 'p': return isA(DeclKind::Protocol);
    case 'v': return values_[given].bits < values_.size();
    case 's': return number == 0 || isInOneFile(db_.sources, {uint32_t(number >> 32), uint32_t(number)});
    default: return true;
    }
}

bool Query::hasArguments(StringRef forms) const {
    return llvm::all_of(llvm::seq(forms.size()),
                        [&](size_t position) { return fits(argument(position), forms[position]); });
}

} // namespace jade

#include "frontend/base/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/JSON.h>

namespace jade {

bool isUtf8(StringRef text) { return llvm::json::isUTF8(text); }

std::string validText(StringRef text) { return isUtf8(text) ? text.str() : llvm::json::fixUTF8(text); }

uint32_t firstCharacter(StringRef text) {
    const llvm::UTF8* bytes = text.bytes_begin();
    llvm::UTF32 character = 0;
    llvm::convertUTF8Sequence(&bytes, text.bytes_end(), &character, llvm::strictConversion);
    return character;
}

std::string replaced(StringRef text, StringRef old, StringRef replacement) {
    return llvm::join(llvm::split(text, old), replacement);
}

} // namespace jade

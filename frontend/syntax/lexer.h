#pragma once

#include "frontend/diagnostics/diagnostics.h"
#include "frontend/syntax/token.h"

#include <llvm/Support/StringSaver.h>

namespace jade {

struct LexedFile {
    /// Always ends with `Tok::End`. What could not be read is a `Tok::Invalid`, already reported.
    std::vector<Token> tokens;
    std::vector<SourceRange> comments;
};

/// Splits a file of valid UTF-8 into tokens. The values of string literals go into `strings`.
LexedFile lex(const SourceFile& file, llvm::StringSaver& strings, Diagnostics& diagnostics);

} // namespace jade

#pragma once

#include "frontend/base/source.h"

#include <array>

namespace jade {

enum class Tok : uint8_t {
#define JADE_TOKEN(name, description) name,
#include "frontend/syntax/tokens.def"
};

inline StringRef spelling(Tok kind) {
    static constexpr std::array Spellings{
#define JADE_TOKEN(name, description) StringRef(description),
#include "frontend/syntax/tokens.def"
    };
    return Spellings[static_cast<size_t>(kind)];
}

inline bool isWord(Tok kind) { return kind >= Tok::Name && kind <= Tok::With; }
inline bool isComparison(Tok kind) { return kind >= Tok::EqualEqual && kind <= Tok::GreaterEqual; }

inline bool isOpener(Tok kind) {
    return kind == Tok::OpenParen || kind == Tok::OpenBracket || kind == Tok::OpenBrace ||
           (kind >= Tok::OpenRow && kind <= Tok::OpenMetaRecord);
}

inline bool isCloser(Tok kind) {
    return kind == Tok::CloseParen || kind == Tok::CloseBracket || kind == Tok::CloseBrace;
}

struct Token {
    Tok kind = Tok::End;
    /// The operator of an `OperatorEqual`.
    Tok op = Tok::End;
    bool isFirstOnLine = false;
    /// A line break before this token counts: it is not inside `( )` or `[ ]`.
    bool breaksLine = false;
    /// For an opening bracket, the index of the token that closes it, or 0.
    uint32_t partner = 0;
    SourceRange range;
    /// The source text; for a string or character, its value.
    StringRef text;
};

} // namespace jade

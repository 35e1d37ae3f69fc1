#include "frontend/syntax/lexer.h"

#include "unicode_tables.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/ConvertUTF.h>

namespace jade {
namespace {

Tok wordKind(StringRef word) {
    return llvm::StringSwitch<Tok>(word)
#define JADE_KEYWORD(name, spelling) .Case(spelling, Tok::name)
#include "frontend/syntax/tokens.def"
        .Default(Tok::Name);
}

/// The longest symbol that the text starts with, or `Tok::Invalid`.
Tok symbolKind(StringRef text) {
    Tok best = Tok::Invalid;
    size_t length = 0;
    auto consider = [&](Tok kind, StringRef spelling) {
        if (text.front() != spelling.front() || spelling.size() <= length || !text.starts_with(spelling)) return;
        best = kind;
        length = spelling.size();
    };
#define JADE_SYMBOL(name, spelling) consider(Tok::name, spelling);
#include "frontend/syntax/tokens.def"
    return best;
}

class Lexer {
public:
    Lexer(const SourceFile& file, llvm::StringSaver& strings, Diagnostics& diagnostics)
        : text_(file.text), base_(file.firstOffset), strings_(strings), diagnostics_(diagnostics) {}

    LexedFile run() {
        if (text_.starts_with("#!")) skipComment(text_.find('\n'));
        while (skipSpace()) {
            start_ = at_;
            lexToken();
        }
        abandonInterpolation();
        start_ = at_ = text_.rtrim().size();
        isFirstOnLine_ = true;
        emit(Tok::End);
        return std::move(out_);
    }

private:
    char peek(size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
    StringRef rest() const { return text_.drop_front(at_); }
    bool atLineEnd() const { return at_ == text_.size() || peek() == '\n' || rest().starts_with("\r\n"); }
    SourceRange rangeFrom(size_t begin) const { return {base_ + uint32_t(begin), base_ + uint32_t(at_)}; }

    uint32_t takeCharacter() {
        const auto* cursor = rest().bytes_begin();
        llvm::UTF32 character = 0;
        llvm::convertUTF8Sequence(&cursor, text_.bytes_end(), &character, llvm::strictConversion);
        at_ = cursor - text_.bytes_begin();
        return character;
    }

    Token& emit(Tok kind) {
        Tok enclosing = open_.empty() ? Tok::OpenBrace : out_.tokens[open_.back()].kind;
        Token token;
        token.kind = kind;
        token.isFirstOnLine = std::exchange(isFirstOnLine_, false);
        token.breaksLine = token.isFirstOnLine && enclosing == Tok::OpenBrace;
        token.range = rangeFrom(start_);
        token.text = text_.slice(start_, at_);
        return out_.tokens.emplace_back(token);
    }

    template <typename... Args> Diagnostic& reject(Diag kind, size_t begin, const Args&... args) {
        emit(Tok::Invalid);
        return diagnostics_.report(kind, rangeFrom(begin), args...);
    }

    void skipComment(size_t end) {
        size_t begin = std::exchange(at_, std::min(end, text_.size()));
        out_.comments.push_back(rangeFrom(begin));
    }

    void skipBlockComment() {
        size_t end = at_ + 2;
        for (unsigned depth = 1; depth > 0;) {
            if (end >= text_.size()) {
                start_ = std::exchange(at_, at_ + 2);
                reject(Diag::UnclosedComment, start_).note("comments nest, so each `/*` needs its own `*/`");
                break;
            }
            StringRef pair = text_.substr(end, 2);
            int change = int(pair == "/*") - int(pair == "*/");
            depth += change;
            isFirstOnLine_ |= text_[end] == '\n';
            end += change == 0 ? 1 : 2;
        }
        skipComment(end);
    }

    bool skipSpace() {
        while (at_ < text_.size()) {
            char c = peek();
            if (c == '\n') {
                if (!open_.empty() && isInterpolation(open_.back())) abandonInterpolation();
                isFirstOnLine_ = true;
                ++at_;
            } else if (c == ' ' || c == '\t' || (c == '\r' && peek(1) == '\n')) {
                ++at_;
            } else if (c == '/' && peek(1) == '/') {
                skipComment(text_.find_first_of("\r\n", at_));
            } else if (c == '/' && peek(1) == '*') {
                skipBlockComment();
            } else {
                return true;
            }
        }
        return false;
    }

    void lexToken() {
        char c = peek();
        if (llvm::isDigit(c)) return lexNumber();
        if (rest().starts_with(R"(""")")) return lexRawString();
        if (c == '"') return lexStringPart(Tok::String, Tok::StringHead);
        if (c == 'b' && peek(1) == '"') return lexByteString();
        if (c == ':' && atFormatSpec()) return lexFormatSpec();
        if (c == '\'' || (c == 'b' && peek(1) == '\'')) return lexCharacter();
        skipWord();
        if (at_ > start_) {
            emit(wordKind(text_.slice(start_, at_)));
            return;
        }
        lexSymbol();
    }

    void skipWord() {
        while (at_ < text_.size()) {
            if (llvm::isAlnum(peek()) || peek() == '_') {
                ++at_;
                continue;
            }
            if (llvm::isASCII(peek())) return;
            size_t before = at_;
            uint32_t character = takeCharacter();
            if (unicode::isLetter(character) || (before > start_ && unicode::isMark(character))) continue;
            at_ = before;
            return;
        }
    }

    void lexNumber() {
        auto skipDigits = [&] { at_ += rest().take_while([](char c) { return llvm::isDigit(c) || c == '_'; }).size(); };
        bool isTupleIndex = !out_.tokens.empty() && out_.tokens.back().kind == Tok::Dot;
        StringRef digits = llvm::StringSwitch<StringRef>(rest().take_front(2))
                               .Case("0x", "0123456789abcdefABCDEF_")
                               .Case("0o", "01234567_")
                               .Case("0b", "01_")
                               .Default("");
        Tok kind = Tok::Integer;
        if (!digits.empty()) {
            size_t end = std::min(text_.find_first_not_of(digits, at_ + 2), text_.size());
            at_ = text_.slice(at_ + 2, end).trim('_').empty() ? at_ + 1 : end;
        } else {
            skipDigits();
            if (!isTupleIndex && peek() == '.' && llvm::isDigit(peek(1))) {
                kind = Tok::Float;
                ++at_;
                skipDigits();
            }
            size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
            if (!isTupleIndex && llvm::toLower(peek()) == 'e' && llvm::isDigit(peek(1 + sign))) {
                kind = Tok::Float;
                at_ += 1 + sign;
                skipDigits();
            }
        }
        size_t end = at_;
        skipWord();
        if (at_ == end) {
            emit(kind);
            return;
        }
        reject(Diag::InvalidNumber, start_, text_.slice(start_, at_))
            .note("numbers look like `10_000`, `0xff`, `0b101`, `0o17` or `2.5e-3`, and take no suffix");
    }

    /// Appends the value of the character or escape at the cursor. Reports a bad escape and gives false.
    bool takeQuoted(std::string& value) {
        size_t begin = at_;
        if (takeCharacter() != '\\') {
            value += text_.slice(begin, at_);
            return true;
        }
        constexpr StringRef Letters = "nrt0\\\"'$";
        constexpr std::array Meanings{'\n', '\r', '\t', '\0', '\\', '"', '\'', '$'};
        if (size_t index = Letters.find(peek()); index != StringRef::npos) {
            value += Meanings[index];
            ++at_;
            return true;
        }
        if (rest().starts_with("u{")) {
            StringRef hex = rest().drop_front(2).take_while(llvm::isHexDigit);
            at_ += 2 + hex.size();
            std::array<char, 4> bytes{};
            char* end = bytes.data();
            uint32_t character = 0;
            bool isClosed = peek() == '}';
            at_ += isClosed ? 1 : 0;
            if (isClosed && !hex.getAsInteger(16, character) && llvm::ConvertCodePointToUTF8(character, end)) {
                value.append(bytes.data(), end);
                return true;
            }
        } else if (!atLineEnd()) {
            takeCharacter();
        }
        diagnostics_.report(Diag::InvalidEscape, rangeFrom(begin), text_.slice(begin, at_))
            .note(R"(the escapes are \n \r \t \0 \\ \" \' \$ and \u{{1F600}}, which names a Unicode scalar value)");
        return false;
    }

    void lexCharacter() {
        bool isByte = peek() == 'b';
        at_ += isByte ? 2 : 1;
        std::string value;
        bool isValid = true;
        size_t count = 0;
        for (; !atLineEnd() && peek() != '\''; ++count) isValid &= takeQuoted(value);
        bool isClosed = peek() == '\'';
        at_ += isClosed ? 1 : 0;
        if (!isValid) {
            emit(Tok::Invalid);
        } else if (!isClosed || count != 1 || (isByte && value.size() != 1)) {
            Diagnostic& error = reject(Diag::InvalidCharacterLiteral, start_, isByte ? "ASCII character" : "character");
            if (isClosed && count != 1) error.fix("write a string in double quotes");
        } else {
            emit(isByte ? Tok::Byte : Tok::Char).text = strings_.save(value);
        }
    }

    /// Reads from a `"` or the `}` of an interpolation up to the next `"` or `${`.
    void lexStringPart(Tok closedKind, Tok openKind) {
        ++at_;
        std::string value;
        while (!atLineEnd() && peek() != '"' && !rest().starts_with("${")) takeQuoted(value);
        if (atLineEnd()) {
            if (!abandonInterpolation())
                reject(Diag::UnclosedString, start_).fix(R"(close it with `"`, or use `"""` for several lines)");
            return;
        }
        bool isClosed = peek() == '"';
        at_ += isClosed ? 1 : 2;
        emit(isClosed ? closedKind : openKind).text = strings_.save(value);
        if (!isClosed) open_.push_back(out_.tokens.size() - 1);
    }

    /// Like a string, but it can hold any byte as `\xff`, and has no interpolations.
    void lexByteString() {
        at_ += 2;
        std::string value;
        while (!atLineEnd() && peek() != '"') {
            if (uint8_t byte = 0; rest().starts_with("\\x") && llvm::tryGetHexFromNibbles(peek(2), peek(3), byte)) {
                value += char(byte);
                at_ += 4;
            } else if (rest().starts_with("${")) {
                size_t begin = std::exchange(at_, at_ + 2);
                diagnostics_.report(Diag::InterpolatedBytes, rangeFrom(begin))
                    .fix(R"(write `"...".bytes()`, or `\$` for a dollar sign)");
            } else {
                takeQuoted(value);
            }
        }
        if (atLineEnd()) {
            if (!abandonInterpolation()) reject(Diag::UnclosedString, start_).fix(R"(close it with `"`)");
            return;
        }
        ++at_;
        emit(Tok::ByteString).text = strings_.save(value);
    }

    /// Whether the `:` at the cursor ends the expression of an interpolation, as in `${price:>8.2}`.
    bool atFormatSpec() const {
        if (open_.empty() || !isInterpolation(open_.back())) return false;
        // In `${x::>8}`, the second colon is the fill character.
        bool isPath = peek(1) == ':' && !StringRef("<>^").contains(peek(2));
        bool isInCatch = out_.tokens.size() >= 2 && out_.tokens.end()[-2].kind == Tok::Catch;
        return !isPath && !isInCatch;
    }

    void lexFormatSpec() {
        ++at_;
        while (!atLineEnd() && peek() != '}') ++at_;
        emit(Tok::FormatSpec).text = text_.slice(start_ + 1, at_);
    }

    void lexRawString() {
        size_t close = text_.find(R"(""")", at_ + 3);
        if (close == StringRef::npos) {
            at_ += 3;
            reject(Diag::UnclosedString, start_).fix(R"(close it with `"""`)");
            at_ = text_.size();
            return;
        }
        // Quotes right before the closing three belong to the text.
        while (text_.substr(close + 3).starts_with("\"")) ++close;
        SmallVector<StringRef> lines;
        text_.slice(at_ + 3, close).split(lines, '\n');
        at_ = close + 3;

        for (StringRef& line : llvm::drop_end(lines)) line.consume_back("\r");
        StringRef indentation;
        if (lines.size() > 1) {
            if (lines.back().trim(" \t").empty()) indentation = lines.pop_back_val();
            if (lines.front().trim(" \t").empty()) lines.erase(lines.begin());
        }
        for (StringRef& line : lines) {
            if (line.data() == text_.data() + start_ + 3 || line.consume_front(indentation)) continue;
            auto begin = base_ + uint32_t(line.data() - text_.data());
            if (!line.trim(" \t").empty())
                diagnostics_.report(Diag::RawStringIndentation, {begin, begin + uint32_t(line.size())})
                    .note("the indentation of the closing quotes is left out of every line");
            line = "";
        }
        emit(Tok::String).text = strings_.save(llvm::join(lines, "\n"));
    }

    bool isInterpolation(size_t token) const {
        return out_.tokens[token].kind == Tok::StringHead || out_.tokens[token].kind == Tok::StringMiddle;
    }

    /// Reports the outermost `${` that is still open, and forgets what was opened since.
    bool abandonInterpolation() {
        auto* first = llvm::find_if(open_, [&](size_t token) { return isInterpolation(token); });
        if (first == open_.end()) return false;
        Token& token = out_.tokens[*first];
        token.kind = Tok::Invalid;
        diagnostics_.report(Diag::UnclosedInterpolation, {token.range.end - 2, token.range.end})
            .fix(R"(close it with `}}`, or write `\$` for a dollar sign)");
        out_.tokens.resize(*first + 1);
        open_.erase(first, open_.end());
        return true;
    }

    void lexSymbol() {
        Tok kind = symbolKind(rest());
        if (kind == Tok::Invalid) return rejectCharacter();
        if (kind == Tok::CloseBrace) {
            // A brace also ends the brackets that were left open inside it, so one slip stays local.
            while (closeInnermost(Tok::OpenParen) || closeInnermost(Tok::OpenBracket)) {
            }
            if (!open_.empty() && isInterpolation(open_.pop_back_val()))
                return lexStringPart(Tok::StringTail, Tok::StringMiddle);
        }
        at_ += spelling(kind).size();
        if (kind >= Tok::Plus && kind <= Tok::Pipe && peek() == '=') {
            ++at_;
            emit(Tok::OperatorEqual).op = kind;
            return;
        }
        emit(kind);
        if (kind == Tok::CloseParen) closeInnermost(Tok::OpenParen);
        if (kind == Tok::CloseBracket) closeInnermost(Tok::OpenBracket);
        if (StringRef("([{").contains(spelling(kind).back())) open_.push_back(out_.tokens.size() - 1);
    }

    bool closeInnermost(Tok opener) {
        if (open_.empty() || out_.tokens[open_.back()].kind != opener) return false;
        out_.tokens[open_.pop_back_val()].partner = out_.tokens.size() - 1;
        return true;
    }

    void rejectCharacter() {
        uint32_t character = takeCharacter();
        bool isVisible = character < 0x80 && llvm::isPrint(char(character));
        Diagnostic& error = reject(Diag::InvalidCharacter, start_,
                                   isVisible ? fmt::format("`{:c}`", character) : fmt::format("U+{:04X}", character));
        if (character == '#') error.fix("start a comment with `//`");
        if (character == '\r') error.fix("save the file with LF or CRLF line endings");
        if (character == 0xA0) error.fix("this is a no-break space; replace it with a plain one");
        if (character >= 0x2018 && character <= 0x201F) error.fix("replace the typographic quote with a plain one");
    }

    StringRef text_;
    uint32_t base_;
    llvm::StringSaver& strings_;
    Diagnostics& diagnostics_;
    LexedFile out_;
    size_t at_ = 0;
    size_t start_ = 0;
    bool isFirstOnLine_ = true;
    /// The tokens whose brackets or interpolations are open, innermost last.
    SmallVector<size_t> open_;
};

} // namespace

LexedFile lex(const SourceFile& file, llvm::StringSaver& strings, Diagnostics& diagnostics) {
    return Lexer(file, strings, diagnostics).run();
}

} // namespace jade

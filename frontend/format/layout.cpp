#include "frontend/format/layout.h"

#include "frontend/format/roles.h"

namespace jade {
namespace {

constexpr size_t IndentWidth = 4;
constexpr StringRef RawQuotes = R"(""")";

/// A comment, or a token other than `,` and `;`.
struct Piece {
    StringRef text;
    /// For a comment, the next token.
    uint32_t token = Role::None;
    bool isComment = false;
    /// 1 if it starts a line, 2 if a blank line comes before that.
    size_t breaks = 0;
    /// The `,` or `;` after it.
    StringRef separator;
};

/// Moves the lines of a raw string, and its closing quotes with them, which leaves its value as it is.
std::string reindented(StringRef literal, size_t level) {
    auto lines = llvm::to_vector(llvm::split(literal, '\n'));
    StringRef old = lines.back().drop_back(RawQuotes.size());
    bool isBlock = old.trim(" \t").empty();
    std::string indentation(level * IndentWidth, ' ');
    std::string text;
    for (auto [index, whole] : llvm::enumerate(lines)) {
        StringRef line = whole;
        // Of two carriage returns, the first is text.
        if (!line.ends_with("\r\r")) line.consume_back("\r");
        if (index > 0) text += '\n';
        if (index > 0 && isBlock) {
            if (!line.consume_front(old) || line.empty()) continue;
            text += indentation;
        }
        text += line;
    }
    return text;
}

class Layout {
public:
    explicit Layout(LoneFile& file)
        : file_(file), tokens_(tokensOf(file.file(), file.tree)),
          roles_(rolesOf(tokens_, file.tree, file.syntax.items)), pieceOf_(tokens_.size()), levels_(tokens_.size()) {}

    std::string run() {
        split();
        for (auto [index, token] : llvm::enumerate(tokens_))
            if (isOpener(token.kind) && !roles_[index].isInInterpolation) balance(index);
        for (size_t index = 1; index < pieces_.size(); ++index) joinToPrevious(pieces_[index - 1], pieces_[index]);
        for (size_t index = 1; index < pieces_.size(); ++index)
            if (!pieces_[index].isComment) separate(index);
        return print();
    }

private:
    Tok kindOf(const Piece& piece) const { return piece.isComment ? Tok::Invalid : tokens_[piece.token].kind; }

    void split() {
        ArrayRef<SourceRange> comments = file_.syntax.comments;
        uint32_t end = file_.file().firstOffset;
        size_t breaks = 0;
        auto advanceOver = [&](SourceRange range) {
            breaks = std::clamp<size_t>(file_.sources.text({end, std::max(end, range.begin)}).count('\n'), breaks, 2);
            end = range.end;
            return file_.sources.text(range);
        };
        size_t numbered = 0;
        for (auto [index, token] : llvm::enumerate(tokens_)) {
            while (!comments.empty() && (comments[0].begin < token.range.begin || token.kind == Tok::End)) {
                StringRef text = advanceOver(comments.consume_front());
                pieces_.push_back({text, Role::None, true, std::exchange(breaks, 0)});
            }
            StringRef text = advanceOver(token.range);
            if (token.kind == Tok::Comma || token.kind == Tok::Semicolon) {
                // It goes back to the line of its item. One that follows none is dropped.
                Piece* item = numbered == 0 ? nullptr : &pieces_[numbered - 1];
                bool isInLine = breaks == 0 && llvm::all_of(llvm::drop_begin(pieces_, numbered),
                                                            [](const Piece& comment) { return comment.breaks == 0; });
                // After `& {`, a semicolon is what makes the braces a block, and no profile.
                bool marksBlock = token.kind == Tok::Semicolon && index >= 2 && tokens_[index - 2].kind == Tok::Amp;
                if (item && (!isOpener(kindOf(*item)) || marksBlock) && tokens_[index - 1].kind != Tok::Semicolon)
                    (isInLine ? pieces_.back() : *item).separator = text;
                continue;
            }
            pieceOf_[index] = pieces_.size();
            pieces_.push_back({text, Role::None, false, std::exchange(breaks, 0)});
            for (; numbered < pieces_.size(); ++numbered) pieces_[numbered].token = index;
        }
    }

    /// The token before a piece, and the comments between.
    llvm::MutableArrayRef<Piece> leadOf(size_t piece) {
        size_t first = piece - 1;
        while (first > 0 && pieces_[first].isComment) --first;
        return llvm::MutableArrayRef(pieces_).slice(first, piece - first);
    }

    /// Whether the lexer will see a line break before a token.
    bool startsLine(size_t piece) {
        return pieces_[piece].breaks > 0 || llvm::any_of(leadOf(piece).drop_front(), [](const Piece& comment) {
                   return comment.breaks > 0 || comment.text.contains('\n');
               });
    }

    /// The first item and the closer either both start a line, or neither does. In braces they do if any item does.
    void balance(uint32_t opener) {
        uint32_t closer = roles_[opener].closer;
        size_t first = pieceOf_[pieces_[pieceOf_[opener] + 1].token];
        size_t last = pieceOf_[closer];
        if (pieceOf_[opener] + 1 == last) pieces_[last].breaks = 0;
        bool isBroken = startsLine(first) || startsLine(last);
        for (size_t piece = first; !isBroken && piece < last && tokens_[closer].kind == Tok::CloseBrace; ++piece) {
            const Role& role = roles_[pieces_[piece].token];
            if (pieces_[piece].isComment) continue;
            isBroken = role.startsItem && startsLine(piece);
            if (role.closer != Role::None) piece = pieceOf_[role.closer];
        }
        for (size_t piece : {first, last})
            if (isBroken && !startsLine(piece)) pieces_[piece].breaks = 1;
    }

    void joinToPrevious(const Piece& previous, Piece& piece) {
        Tok kind = kindOf(piece);
        if (isOpener(kindOf(previous)) || isCloser(kind)) piece.breaks = std::min<size_t>(piece.breaks, 1);
        if (previous.isComment || piece.isComment) return;
        bool followsBlock = kindOf(previous) == Tok::CloseBrace && previous.breaks > 0;
        if (roles_[piece.token].endsHeader || (followsBlock && (kind == Tok::Else || kind == Tok::Catch)))
            piece.breaks = 0;
    }

    /// Decides on the separator before a token. Where a line break does its job, there is none.
    void separate(size_t index) {
        const Role& role = roles_[pieces_[index].token];
        const Role& bracket = role.opener == Role::None ? role : roles_[role.opener];
        llvm::MutableArrayRef<Piece> lead = leadOf(index);
        bool isLast = isCloser(kindOf(pieces_[index]));
        bool isInLines = role.opener == Role::None ||
                         (tokens_[role.opener].kind == Tok::OpenBrace && bracket.owner != NodeKind::Row);
        bool startsItem = role.startsItem || role.anchor == Role::None;
        if ((isLast && bracket.needsComma) || isOpener(kindOf(lead[0]))) return;
        if (isLast || (isInLines && startsItem && startsLine(index)))
            for (Piece& piece : lead) piece.separator = "";
        if (isLast && bracket.takesLastComma && startsLine(index)) lead[0].separator = ",";
    }

    bool needsSpace(const Piece& left, const Piece& right) const {
        Tok before = kindOf(left);
        Tok after = kindOf(right);
        if (!left.separator.empty()) return !isCloser(after);
        if (before == Tok::OpenParen || before == Tok::OpenBracket) return right.text.starts_with("//");
        if (after == Tok::CloseParen || after == Tok::CloseBracket) return false;
        if (left.isComment || right.isComment) return true;

        const Role& first = roles_[left.token];
        const Role& second = roles_[right.token];
        if (isOpener(before)) return !first.isTight && after != Tok::CloseBrace;
        if (after == Tok::CloseBrace) return !roles_[second.opener].isTight;
        if (after == Tok::Colon)
            return second.owner == NodeKind::Struct || second.owner == NodeKind::Enum || second.owner == NodeKind::Tag;
        // `1 .0` is not `1.0`.
        if (before == Tok::Integer && after == Tok::Dot && first.owner == NodeKind::Literal)
            return tokens_[right.token + 1].kind == Tok::Integer;
        auto binds = [](Tok kind) { return kind == Tok::ColonColon || (kind >= Tok::Dot && kind <= Tok::DotDotEqual); };
        bool isPrefix = first.owner == NodeKind::Unary || (first.owner == NodeKind::Inout && before == Tok::Amp) ||
                        before == Tok::StringHead || before == Tok::StringMiddle;
        bool isSuffix = second.isAttached || second.owner == NodeKind::Propagate || after == Tok::StringMiddle ||
                        after == Tok::StringTail || after == Tok::FormatSpec ||
                        (second.owner == NodeKind::MetaRecord && after == Tok::Greater);
        return !isPrefix && !isSuffix && !binds(before) && !binds(after);
    }

    /// The indentation of the line that a piece starts.
    size_t levelOf(size_t index) {
        uint32_t token = pieces_[index].token;
        const Role& role = roles_[token];
        if (role.anchor == Role::None) return 0;
        Tok kind = tokens_[token].kind;
        // A comment on a line of its own before a closer belongs to what is closed.
        if (isCloser(kind)) {
            auto rest = ArrayRef(pieces_).slice(index + 1, pieceOf_[token] - index);
            return levels_[role.anchor] + size_t(llvm::any_of(rest, [](const Piece& next) { return next.breaks > 0; }));
        }
        bool isBranch = kind == Tok::Catch || (kind == Tok::Else && role.owner == NodeKind::If);
        bool isFlush = role.endsHeader || (isBranch && pieces_[pieceOf_[role.anchor]].breaks > 0);
        return levels_[role.anchor] + (isFlush ? 0 : 1);
    }

    std::string print() {
        std::string out;
        size_t level = 0;
        for (auto [index, piece] : llvm::enumerate(llvm::drop_end(pieces_))) {
            if (index > 0 && piece.breaks > 0) {
                level = levelOf(index);
                out.append(piece.breaks, '\n').append(level * IndentWidth, ' ');
            } else if (index > 0 && needsSpace(pieces_[index - 1], piece)) {
                out += ' ';
            }
            if (!piece.isComment) levels_[piece.token] = level;
            if (piece.isComment)
                out += tidyComment(piece.text);
            else if (piece.text.contains('\n'))
                out += reindented(piece.text, piece.breaks > 0 ? level : level + 1);
            else
                out += piece.text;
            out += piece.separator;
        }
        return out.empty() ? out : out + '\n';
    }

    const LoneFile& file_;
    std::vector<Token> tokens_;
    std::vector<Role> roles_;
    std::vector<Piece> pieces_;
    /// For each token: its piece, and the indentation of its line.
    std::vector<size_t> pieceOf_, levels_;
};

} // namespace

std::string layOut(LoneFile& file) { return Layout(file).run(); }

std::string tidyComment(StringRef comment) {
    return joined(llvm::split(comment, '\n'), "\n", [](StringRef line) { return line.rtrim(" \t\r"); });
}

} // namespace jade

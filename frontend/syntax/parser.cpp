#include "frontend/syntax/parser.h"

#include "frontend/base/limits.h"
#include "frontend/syntax/habits.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade {
namespace {

/// 1 for a token that opens a brace, -1 for one that closes it, and otherwise 0.
int braceBalance(Tok kind) {
    if (kind == Tok::CloseBrace) return -1;
    return int(isOpener(kind) && kind != Tok::OpenParen && kind != Tok::OpenBracket);
}

} // namespace

Parser::Parser(const Sources& sources, std::vector<Token> tokens, SyntaxTree& tree, Diagnostics& diagnostics)
    : sources_(sources), tokens_(std::move(tokens)), tree_(tree), diagnostics_(diagnostics) {
    int open = 0;
    for (const Token& token : tokens_) open += braceBalance(token.kind);
    hasUnclosedBrace_ = open > 0;
}

ParsedFile Parser::parse(const Sources& sources, FileId file, SyntaxTree& tree, Diagnostics& diagnostics) {
    LexedFile lexed = lex(sources[file], tree.strings(), diagnostics);
    Parser parser(sources, std::move(lexed.tokens), tree, diagnostics);
    Nodes items;
    while (true) {
        parser.parseLines(items, [&] { return parser.parseItem(); }, true);
        if (parser.at(Tok::End)) break;
        // After an earlier slip, a spare brace is most likely its other half.
        if (parser.failures_ == 0) parser.failExpecting("a declaration").note("this `}}` closes nothing");
        parser.isLost_ = false;
        parser.take();
    }
    return {{items.begin(), items.end()}, std::move(lexed.comments)};
}

ParsedFile Parser::parseInput(const Sources& sources, FileId file, SyntaxTree& tree, Diagnostics& diagnostics) {
    LexedFile lexed = lex(sources[file], tree.strings(), diagnostics);
    Parser parser(sources, std::move(lexed.tokens), tree, diagnostics);
    uint32_t begin = parser.here();
    Nodes items;
    parser.parseLines(
        items,
        [&] { return parser.atDeclaration() && !parser.at(Tok::Val) ? parser.parseItem() : parser.parseStatement(); },
        true);
    if (!parser.at(Tok::End) && parser.failures_ == 0)
        parser.failExpecting("a statement or a declaration").note("this `}}` closes nothing");

    ParsedFile parsed{.comments = std::move(lexed.comments)};
    Nodes statements;
    for (NodeId item : items)
        tree[item].kind >= NodeKind::Import ? parsed.items.push_back(item) : statements.push_back(item);
    NodeId name = tree.add({.kind = NodeKind::Name, .range = {begin, begin}, .text = "<input>"});
    NodeId none;
    parsed.items.push_back(
        parser.make(NodeKind::Function, begin,
                    {name, none, none, none, none, parser.make(NodeKind::Block, begin, statements), none}));
    return parsed;
}

const Token& Parser::peek(size_t ahead) const {
    return isLost_ ? tokens_.back() : tokens_[std::min(cursor_ + ahead, tokens_.size() - 1)];
}

Tok Parser::kindAfterPartner() const { return peek().partner == 0 ? Tok::End : tokens_[peek().partner + 1].kind; }

bool Parser::atFunctionType() const {
    return llvm::is_contained({Tok::Arrow, Tok::OpenRow, Tok::OpenMetaRow}, kindAfterPartner());
}

const Token& Parser::take() { return at(Tok::End) ? tokens_.back() : tokens_[cursor_++]; }

bool Parser::accept(Tok kind) {
    if (!at(kind)) return false;
    take();
    return true;
}

bool Parser::acceptModifier(StringRef word) { return atWord(word) && isWord(peek(1).kind) && accept(Tok::Name); }

void Parser::expect(Tok kind) {
    if (!accept(kind)) failExpecting(fmt::format("`{}`", spelling(kind)));
}

void Parser::expectCloser(Tok closer, const Token& opener) {
    if (isLost_ || accept(closer)) return;
    if (closer == Tok::CloseBrace && at(Tok::End)) {
        fail(Diag::UnclosedBrace, opener.range).fix("add the missing `}}`");
        isOutOfStep_ = true;
        return;
    }
    failExpecting(fmt::format("`,` or `{}`", spelling(closer))).label(opener.range, "opened here");
}

Diagnostic& Parser::fail(Diag kind, SourceRange range, StringRef first, StringRef second) {
    // The lexer has already spoken about an invalid token, and about an end of file that it caused.
    bool followsInvalid = at(Tok::End) && cursor_ > 0 && tokens_[cursor_ - 1].kind == Tok::Invalid;
    bool isKnown = isLost_ || at(Tok::Invalid) || followsInvalid;
    isLost_ = true;
    ++failures_;
    if (!isKnown) return diagnostics_.report(kind, range, first, second);
    unreported_ = {kind, "", {{}}, {}, {}};
    return unreported_;
}

Diagnostic& Parser::failExpecting(StringRef what) {
    const Token& found = peek();
    bool isQuotable = found.kind >= Tok::Name || found.kind == Tok::Integer || found.kind == Tok::Float;
    std::string description = isQuotable ? fmt::format("`{}`", found.text) : spelling(found.kind).str();
    // What is missing at the end of a line is shown there, and not on the next one.
    SourceRange range = found.range;
    if (found.isFirstOnLine && cursor_ > declarationStart_)
        range = {tokens_[cursor_ - 1].range.end, tokens_[cursor_ - 1].range.end};
    Diagnostic& error = fail(Diag::Expected, range, what, description);
    auto advice = adviceAt(tokens_, cursor_);
    return advice ? error.fix("{}", *advice) : error;
}

NodeId Parser::missing(StringRef what) {
    failExpecting(what);
    return make(NodeKind::Error, here());
}

bool Parser::deepen() {
    if (++depth_ <= limits::Nesting) return true;
    fail(Diag::NestedTooDeeply, peek().range, std::to_string(limits::Nesting))
        .fix("give a part of it a name of its own");
    isOutOfStep_ = true;
    return false;
}

NodeId Parser::nested(Rule rule) {
    llvm::SaveAndRestore depth(depth_);
    return deepen() ? rule() : make(NodeKind::Error, here());
}

NodeId Parser::make(NodeKind kind, uint32_t begin, ArrayRef<NodeId> children, Tok op) {
    uint32_t end = cursor_ == 0 ? begin : std::max(begin, tokens_[cursor_ - 1].range.end);
    return tree_.add({kind, op, {}, {begin, end}, {}, children});
}

NodeId Parser::modified(NodeId node, Modifiers modifiers) {
    tree_[node].modifiers = modifiers;
    return node;
}

NodeId Parser::leaf(NodeKind kind) {
    const Token& token = take();
    bool isStringPart = token.kind >= Tok::StringHead && token.kind <= Tok::StringTail;
    Tok literalKind = isStringPart ? Tok::String : token.kind;
    return tree_.add({kind, kind == NodeKind::Literal ? literalKind : Tok::End, {}, token.range, token.text, {}});
}

NodeId Parser::name() {
    if (at(Tok::Name)) return leaf(NodeKind::Name);
    const Token& found = peek();
    Diagnostic& error = failExpecting("a name");
    if (isWord(found.kind) && !found.isFirstOnLine) error.note("`{}` is a keyword", found.text);
    return make(NodeKind::Error, here());
}

void Parser::parseSeparated(Tok opener, Tok closer, Nodes& items, Rule item) {
    const Token& open = peek();
    expect(opener);
    llvm::SaveAndRestore restrictions(restrictions_, Restrictions{false, false});
    while (!at(closer) && !at(Tok::End)) {
        items.push_back(item());
        bool acceptsSemicolon = opener == Tok::OpenBrace;
        if (!accept(Tok::Comma) && !(acceptsSemicolon && accept(Tok::Semicolon)) && !peek().breaksLine) break;
    }
    expectCloser(closer, open);
}

NodeId Parser::group(Tok opener, Tok closer, Rule item) {
    uint32_t begin = here();
    Nodes items;
    parseSeparated(opener, closer, items, item);
    return make(NodeKind::Group, begin, items);
}

void Parser::parseLines(Nodes& items, Rule item, bool areDeclarations) {
    while (!at(Tok::CloseBrace) && !at(Tok::End)) {
        if (accept(Tok::Semicolon)) continue;
        size_t start = cursor_;
        size_t failuresBefore = failures_;
        if (areDeclarations) declarationStart_ = start;
        items.push_back(item());

        // A bracket that was left open earlier must not hide the line break before a declaration.
        bool endsLine = areDeclarations || failures_ > 0 ? peek().isFirstOnLine : peek().breaksLine;
        if (!endsLine && !at(Tok::Semicolon) && !at(Tok::CloseBrace) && !at(Tok::End))
            failExpecting(areDeclarations ? "the end of the declaration" : "the end of the statement");
        if (isLost_ && (areDeclarations || !isOutOfStep_)) recover(start, areDeclarations);
        if (areDeclarations && failures_ > failuresBefore)
            diagnostics_.mute({tokens_[start].range.begin, tokens_[cursor_ - 1].range.end + 1});
    }
}

uint32_t Parser::indentationOf(size_t token) const {
    while (!tokens_[token].isFirstOnLine) --token;
    return sources_.position(tokens_[token].range.begin).column;
}

/// Brackets cannot be trusted after an error, but indentation can: go on at the next line that is no deeper.
void Parser::recover(size_t itemStart, bool isDeclaration) {
    isLost_ = isOutOfStep_ = false;
    uint32_t indentation = indentationOf(itemStart);
    size_t failedAt = std::max(cursor_, itemStart + 1);
    int braces = 0;
    for (cursor_ = itemStart; !at(Tok::End); ++cursor_) {
        const Token& token = peek();
        if (cursor_ >= failedAt) {
            bool continuesItem = at(Tok::CloseBrace) || at(Tok::CloseParen) || at(Tok::CloseBracket) || at(Tok::Else) ||
                                 at(Tok::Catch) || at(Tok::OpenBrace);
            bool canStartItem = isDeclaration ? atDeclaration() : !continuesItem;
            if (token.isFirstOnLine && indentationOf(cursor_) < indentation + (canStartItem ? 1 : 0)) return;
            if (at(Tok::CloseBrace) && braces == 0 && !tokens_[itemStart].isFirstOnLine) return;
        }
        braces += braceBalance(token.kind);
    }
}

} // namespace jade

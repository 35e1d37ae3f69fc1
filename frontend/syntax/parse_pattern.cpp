#include "frontend/syntax/parser.h"

namespace jade {

NodeId Parser::parsePattern() {
    return nested([&] {
        uint32_t begin = here();
        Nodes alternatives{parseSinglePattern()};
        while (accept(Tok::Pipe)) alternatives.push_back(parseSinglePattern());
        return alternatives.size() == 1 ? alternatives.front() : make(NodeKind::Alternatives, begin, alternatives);
    });
}

NodeId Parser::parseSinglePattern() {
    uint32_t begin = here();
    auto pattern = [&] { return parsePattern(); };
    if (at(Tok::OpenParen)) return parseParenthesized(pattern);
    if (at(Tok::OpenBracket)) return parseListPattern();
    bool isNamed = at(Tok::Name) || at(Tok::SelfType);
    NodeId head = parseSimplePattern();
    if (at(Tok::DotDot) || at(Tok::DotDotEqual)) {
        Tok op = take().kind;
        return make(NodeKind::Binary, begin, {head, parseSimplePattern()}, op);
    }
    if (!isNamed) return head;
    if (atOnSameLine(Tok::OpenBrace)) return parseFields(NodeKind::StructLiteral, begin, head, pattern);
    if (!atOnSameLine(Tok::OpenParen)) return head;
    Nodes parts{head};
    parseSeparated(Tok::OpenParen, Tok::CloseParen, parts,
                   [&] { return atLabel() ? parseLabeled(pattern) : pattern(); });
    return make(NodeKind::Call, begin, parts);
}

NodeId Parser::parseListPattern() {
    uint32_t begin = here();
    Nodes items;
    bool hasRest = false;
    parseSeparated(Tok::OpenBracket, Tok::CloseBracket, items, [&] {
        if (!at(Tok::DotDot)) return parsePattern();
        if (std::exchange(hasRest, true)) failExpecting("a pattern").note("a list pattern has at most one `..`");
        uint32_t restBegin = take().range.begin;
        return make(NodeKind::Rest, restBegin, {at(Tok::Name) ? name() : NodeId()});
    });
    return make(NodeKind::List, begin, items);
}

/// A literal or a name.
NodeId Parser::parseSimplePattern() {
    uint32_t begin = here();
    if (at(Tok::Name) || at(Tok::SelfType)) {
        NodeId path = parsePath();
        return accept(Tok::Dot) ? make(NodeKind::Member, begin, {path, name()}) : path;
    }
    if (at(Tok::Minus) && (at(Tok::Integer, 1) || at(Tok::Float, 1))) {
        take();
        return make(NodeKind::Unary, begin, {leaf(NodeKind::Literal)}, Tok::Minus);
    }
    bool isLiteral = (peek().kind >= Tok::Integer && peek().kind <= Tok::String) || at(Tok::True) || at(Tok::False);
    if (isLiteral) return leaf(NodeKind::Literal);
    const Token& found = peek();
    Diagnostic& error = failExpecting("a pattern");
    if (isWord(found.kind) && found.kind != Tok::Name) error.note("`{}` is a keyword", found.text);
    return make(NodeKind::Error, here());
}

} // namespace jade

#include "frontend/syntax/parser.h"
#include <llvm/Support/SaveAndRestore.h>

namespace jade {

NodeId Parser::parseType() {
    return nested([&] {
        uint32_t begin = here();
        auto type = [&] { return parseType(); };
        switch (peek().kind) {
        case Tok::OpenParen: return parseParenthesizedType();
        case Tok::Dyn: take(); return make(NodeKind::DynType, begin, {parseType()});
        case Tok::Meta: {
            take();
            llvm::SaveAndRestore restrictions(restrictions_, Restrictions{true, false});
            return make(NodeKind::Meta, begin, {parsePostfix()});
        }
        case Tok::OpenBrace:
            return atLabel(1) ? parseFields(NodeKind::Record, begin, {}, type) : parseRow(Tok::OpenBrace);
        case Tok::OpenBracket: {
            take();
            NodeId element = parseType();
            expect(Tok::CloseBracket);
            return make(NodeKind::List, begin, {element});
        }
        case Tok::Name:
        case Tok::SelfType: break;
        default: return missing("a type");
        }

        NodeId named = parsePath();
        if (at(Tok::Dot) && at(Tok::Name, 1) && !peek().isFirstOnLine) {
            take();
            return make(NodeKind::Member, begin, {named, name()});
        }
        if (!atOnSameLine(Tok::OpenBracket)) return named;
        Nodes parts{named};
        parseSeparated(Tok::OpenBracket, Tok::CloseBracket, parts, [&] {
            // A typefn takes values too.
            size_t first = at(Tok::OpenBracket) ? 1 : 0;
            bool isValue = (peek(first).kind >= Tok::Integer && peek(first).kind <= Tok::StringHead) ||
                           at(Tok::Minus, first) || at(Tok::True, first) || at(Tok::False, first);
            return isValue ? parseExpression() : parseType();
        });
        return make(NodeKind::Bracket, begin, parts);
    });
}

NodeId Parser::parseParenthesizedType() {
    uint32_t begin = here();
    if (!atFunctionType()) {
        return parseParenthesized([&] {
            uint32_t itemBegin = here();
            NodeId type = parseType();
            return at(Tok::Refine) ? make(NodeKind::Refined, itemBegin, {type, parseRefinements()}) : type;
        });
    }
    NodeId parameters = group(Tok::OpenParen, Tok::CloseParen, [&] {
        if (atLabel()) return parseLabeled([&] { return parseType(); });
        uint32_t parameterBegin = here();
        return accept(Tok::Inout) ? make(NodeKind::Inout, parameterBegin, {parseType()}) : parseType();
    });
    NodeId row = accept(Tok::Arrow) ? NodeId() : parseRow(at(Tok::OpenMetaRow) ? Tok::OpenMetaRow : Tok::OpenRow);
    return make(NodeKind::FunctionType, begin, {parameters, row, parseType()});
}

NodeId Parser::parseRow(Tok opener) {
    uint32_t begin = here();
    Nodes entries;
    parseSeparated(opener, Tok::CloseBrace, entries, [&] { return parseType(); });
    return make(NodeKind::Row, begin, entries, opener == Tok::OpenMetaRow ? opener : Tok::End);
}

NodeId Parser::parsePath() {
    uint32_t begin = here();
    Nodes segments{leaf(NodeKind::Name)};
    while (accept(Tok::ColonColon)) segments.push_back(name());
    return segments.size() == 1 ? segments.front() : make(NodeKind::Path, begin, segments);
}

} // namespace jade

#include "frontend/syntax/parser.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace jade {

NodeId Parser::parseType() {
    return nested([&] {
        uint32_t begin = here();
        auto type = [&] { return parseType(); };
        switch (peek().kind) {
        case Tok::OpenParen: return parseParenthesizedType();
        case Tok::Dyn: return parseDynType();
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
            NodeId count = accept(Tok::Semicolon) ? parseExpression() : NodeId();
            expect(Tok::CloseBracket);
            return count ? make(NodeKind::Repeated, begin, {element, count}) : make(NodeKind::List, begin, {element});
        }
        case Tok::Name:
        case Tok::SelfType: break;
        default: return missing("a type");
        }

        if (at(Tok::SelfType) && (at(Tok::ColonColon, 1) || at(Tok::Dot, 1)) && at(Tok::Name, 2) &&
            !peek(1).isFirstOnLine) {
            StringRef name = peek(2).text;
            fail(Diag::AssociatedType, peek().range.to(peek(2).range))
                .fix("declare `protocol Name[{0}]`, and write just `{0}`", name);
            return make(NodeKind::Error, begin);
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

NodeId Parser::parseDynType() {
    uint32_t begin = take().range.begin;
    auto isJoint = [&](size_t ahead) {
        return (at(Tok::Plus, ahead) || at(Tok::Amp, ahead)) && !peek(ahead).breaksLine;
    };
    if (at(Tok::OpenParen) && isJoint(2)) take();
    NodeId protocol = parseType();
    if (!isJoint(0)) return make(NodeKind::DynType, begin, {protocol});

    SmallVector<StringRef> protocols{sources_.text(tree_[protocol].range)};
    while (isJoint(0)) {
        take();
        protocols.push_back(sources_.text(tree_[parseType()].range));
    }
    NodeId whole = make(NodeKind::Error, begin);
    Diagnostic& error = fail(Diag::DynOfSeveral, tree_[whole].range);
    bool isSend = llvm::is_contained(protocols, "Send") || llvm::is_contained(protocols, "Sync");
    llvm::erase_if(protocols, [](StringRef name) { return name == "Send" || name == "Sync"; });
    std::string type = fmt::format("dyn {}", protocols.size() == 1 ? protocols[0] : "Both");
    if (isSend) type = fmt::format("({} :> Share(Send))", type);
    if (protocols.size() > 1)
        error.fix("declare `protocol Both: {0} {{}}` and `provide[T: {0}] Both for T {{}}`, and write `{1}`",
                  llvm::join(protocols, " + "), type);
    else
        error.fix("write `{}`", type);
    return whole;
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
        // By itself, or before a `::`, the word is the name of a type or a module.
        bool isOwn = atWord("own") && !at(Tok::Comma, 1) && !at(Tok::CloseParen, 1) && !at(Tok::ColonColon, 1);
        if (isOwn && accept(Tok::Name)) return make(NodeKind::Own, parameterBegin, {parseType()});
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

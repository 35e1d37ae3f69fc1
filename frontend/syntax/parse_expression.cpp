#include "frontend/syntax/parser.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade {
namespace {

/// Higher binds tighter; 0 is no infix operator.
int precedenceOf(Tok kind) {
    switch (kind) {
    case Tok::DotDot:
    case Tok::DotDotEqual: return 1;
    case Tok::PipePipe: return 2;
    case Tok::AmpAmp: return 3;
    case Tok::Pipe: return 5;
    case Tok::Caret: return 6;
    case Tok::Amp: return 7;
    case Tok::ShiftLeft:
    case Tok::ShiftRight: return 8;
    case Tok::Plus:
    case Tok::Minus:
    case Tok::PlusWrap:
    case Tok::MinusWrap: return 9;
    case Tok::Star:
    case Tok::Slash:
    case Tok::Percent:
    case Tok::StarWrap: return 10;
    case Tok::As: return 11;
    default: return isComparison(kind) ? 4 : 0;
    }
}

} // namespace

NodeId Parser::parseExpression(Restrictions restrictions) {
    llvm::SaveAndRestore saved(restrictions_, restrictions);
    return nested([&] { return parseBinary(1); });
}

NodeId Parser::parseBinary(int loosest) {
    llvm::SaveAndRestore depth(depth_);
    uint32_t begin = here();
    NodeId left = parseUnary();
    while (precedenceOf(peek().kind) >= loosest) {
        if (peek().breaksLine && !at(Tok::AmpAmp) && !at(Tok::PipePipe)) break;
        if (at(Tok::AmpAmp) && (restrictions_.endsBeforeAnd || (restrictions_.endsBeforeTest && atTest(1)))) break;
        Tok op = take().kind;
        if (op == Tok::As) {
            deepen();
            left = make(NodeKind::Cast, begin, {left, parseType()});
            continue;
        }
        left = make(NodeKind::Binary, begin,
                    {left, op == Tok::Amp && atProfile() ? parseProfile() : parseBinary(precedenceOf(op) + 1)}, op);
        if (isComparison(op) && isComparison(peek().kind) && !peek().breaksLine)
            fail(Diag::ChainedComparison, peek().range).fix("join two comparisons with `&&`, or add parentheses");
    }
    return left;
}

NodeId Parser::parseUnary() {
    if (!at(Tok::Minus) && !at(Tok::Bang) && !at(Tok::Tilde)) return parsePostfix();
    const Token& op = take();
    return make(NodeKind::Unary, op.range.begin, {nested([&] { return parseUnary(); })}, op.kind);
}

NodeId Parser::parsePostfix() {
    llvm::SaveAndRestore depth(depth_);
    uint32_t begin = here();
    NodeId value = parsePrimary();
    auto argument = [&] { return parseArgument(); };
    do {
        if (at(Tok::Dot) && at(Tok::OpenBracket, 1)) {
            take();
            take();
            NodeId descriptor = parseExpression();
            expect(Tok::CloseBracket);
            value = make(NodeKind::MetaMember, begin, {value, descriptor});
        } else if (accept(Tok::Dot)) {
            bool isMember = isWord(peek().kind) || at(Tok::Integer);
            value =
                make(NodeKind::Member, begin, {value, isMember ? leaf(NodeKind::Name) : missing("a member's name")});
        } else if (atOnSameLine(Tok::OpenParen)) {
            Nodes parts{value};
            parseSeparated(Tok::OpenParen, Tok::CloseParen, parts, argument);
            value = make(NodeKind::Call, begin, parts);
        } else if (atOnSameLine(Tok::OpenBracket)) {
            Nodes parts{value};
            parseSeparated(Tok::OpenBracket, Tok::CloseBracket, parts, argument);
            value = make(NodeKind::Bracket, begin, parts);
        } else if (atOnSameLine(Tok::Question)) {
            take();
            value = make(NodeKind::Propagate, begin, {value});
        } else if (atStructLiteral(value)) {
            value = parseStructLiteral(begin, value);
        } else {
            break;
        }
    } while (deepen());
    return value;
}

bool Parser::atStructLiteral(NodeId type) {
    NodeKind kind = tree_[type].kind;
    if (!atOnSameLine(Tok::OpenBrace)) return false;
    if (kind != NodeKind::Name && kind != NodeKind::Path && kind != NodeKind::Bracket) return false;
    if (!restrictions_.noStructLiteral) return true;

    // No block starts like these, so the parentheses were forgotten.
    bool isEmptyBeforeBlock = at(Tok::CloseBrace, 1) && at(Tok::OpenBrace, 2) && !peek(2).breaksLine;
    if (!atRecord() && !at(Tok::DotDot, 1) && !isEmptyBeforeBlock) return false;
    diagnostics_.report(Diag::StructLiteralInHeader, tree_[type].range)
        .fix("write `({} {{ ... }})`", sources_.text(tree_[type].range));
    return true;
}

NodeId Parser::parseFields(NodeKind kind, uint32_t begin, NodeId type, Rule value) {
    Nodes parts;
    if (type) parts.push_back(type);
    parseSeparated(Tok::OpenBrace, Tok::CloseBrace, parts, [&] { return parseFieldValue(value); });
    return make(kind, begin, parts);
}

/// `name: value`, or only `name`, which is then also the value.
NodeId Parser::parseFieldValue(Rule value) {
    if (atLabel()) return parseLabeled(value);
    uint32_t begin = here();
    NodeId shorthand = at(Tok::Name) ? name() : missing("a field's name");
    return make(NodeKind::Labeled, begin, {shorthand, shorthand});
}

NodeId Parser::parseStructLiteral(uint32_t begin, NodeId type) {
    Nodes parts{type};
    parseSeparated(Tok::OpenBrace, Tok::CloseBrace, parts, [&] {
        if (tree_[parts.back()].kind == NodeKind::Rest) {
            failExpecting("`}`").fix("move the `..` after the last field");
            return make(NodeKind::Error, here());
        }
        if (!at(Tok::DotDot)) return parseFieldValue([&] { return parseExpression(); });
        uint32_t restBegin = take().range.begin;
        if (at(Tok::CloseBrace))
            failExpecting("the value that has the other fields").fix("leave the `..` out to use their defaults");
        return make(NodeKind::Rest, restBegin, {parseExpression()});
    });
    return make(NodeKind::StructLiteral, begin, parts);
}

/// `[a, b]` or `[item; count]`.
NodeId Parser::parseListOrArray() {
    uint32_t begin = here();
    Nodes items;
    NodeId count;
    parseSeparated(Tok::OpenBracket, Tok::CloseBracket, items, [&] {
        NodeId item = parseExpression();
        if (items.empty() && accept(Tok::Semicolon)) {
            count = parseExpression();
            if (!at(Tok::CloseBracket)) failExpecting("`]`");
        }
        return item;
    });
    return count ? make(NodeKind::Repeated, begin, {items.front(), count}) : make(NodeKind::List, begin, items);
}

NodeId Parser::parseLabeled(Rule value) {
    uint32_t begin = here();
    NodeId label = leaf(NodeKind::Name);
    take();
    return make(NodeKind::Labeled, begin, {label, value()});
}

NodeId Parser::parseArgument() {
    auto value = [&] {
        uint32_t begin = here();
        return accept(Tok::Amp) ? make(NodeKind::Inout, begin, {parseExpression()}) : parseExpression();
    };
    return atLabel() ? parseLabeled(value) : value();
}

NodeId Parser::parsePrimary() {
    uint32_t begin = here();
    auto expression = [&] { return parseExpression(); };
    switch (peek().kind) {
    case Tok::Integer:
    case Tok::Float:
    case Tok::Char:
    case Tok::Byte:
    case Tok::ByteString:
    case Tok::String:
    case Tok::True:
    case Tok::False: return leaf(NodeKind::Literal);
    case Tok::StringHead: return parseInterpolation();
    case Tok::Name:
        if (at(Tok::FatArrow, 1) && !restrictions_.noLambda) {
            StringRef parameter = peek().text;
            fail(Diag::LambdaWithoutParentheses, peek().range).fix("write `({}) => ...`", parameter);
            return make(NodeKind::Error, begin);
        }
        return parsePath();
    case Tok::SelfValue:
    case Tok::SelfType: return leaf(NodeKind::Name);
    case Tok::Dyn: return parseType();
    case Tok::OpenParen:
        if (kindAfterPartner() == Tok::FatArrow && !restrictions_.noLambda) return parseLambda();
        if (atFunctionType()) return parseType();
        return parseParenthesized([&] {
            uint32_t itemBegin = here();
            NodeId item = parseExpression();
            return at(Tok::Refine) ? make(NodeKind::Refined, itemBegin, {item, parseRefinements()}) : item;
        });
    case Tok::OpenBracket: return parseListOrArray();
    case Tok::OpenBrace:
        if (atRecord()) return parseFields(NodeKind::Record, begin, {}, expression);
        if (restrictions_.noStructLiteral) break;
        return at(Tok::Name, 1) && at(Tok::Comma, 2) ? parseRow(Tok::OpenBrace) : parseBlock();
    case Tok::If: return parseIf();
    case Tok::While:
    case Tok::For: return parseLoop();
    case Tok::Match: return parseMatch();
    case Tok::Try: return parseTry();
    case Tok::With: return parseWith();
    case Tok::Break:
    case Tok::Continue: return parseJump();
    case Tok::Throw: take(); return make(NodeKind::Throw, begin, {parseExpression(restrictions_)});
    case Tok::Return: {
        take();
        bool isBare = peek().breaksLine || at(Tok::CloseBrace) || at(Tok::CloseParen) || at(Tok::CloseBracket) ||
                      at(Tok::Comma) || at(Tok::Semicolon) || at(Tok::End);
        return make(NodeKind::Return, begin, {isBare ? NodeId() : parseExpression(restrictions_)});
    }
    case Tok::Meta:
        take();
        return make(
            NodeKind::Meta, begin,
            {at(Tok::If) || at(Tok::For) ? nested([&] { return parsePrimary(); }) : parseExpression(restrictions_)});
    case Tok::OpenMetaRecord: return parseMetaRecord();
    case Tok::Val:
    case Tok::Var:
        if (const Token& before = tokens_[std::max<size_t>(cursor_, 1) - 1];
            before.kind == Tok::AmpAmp || before.kind == Tok::PipePipe)
            failJoinedTest(peek().range, before.text);
        break;
    default: break;
    }
    return missing("an expression");
}

NodeId Parser::parseParenthesized(Rule item) {
    uint32_t begin = here();
    Nodes items;
    parseSeparated(Tok::OpenParen, Tok::CloseParen, items, item);
    return make(items.size() == 1 ? NodeKind::Paren : NodeKind::Tuple, begin, items);
}

NodeId Parser::parseLambda() {
    uint32_t begin = here();
    NodeId parameters = group(Tok::OpenParen, Tok::CloseParen, [&] { return parseLambdaParameter(); });
    expect(Tok::FatArrow);
    return make(NodeKind::Lambda, begin, {parameters, parseAssignment()});
}

NodeId Parser::parseLambdaParameter() {
    bool isNamedPattern = (at(Tok::Name) || at(Tok::SelfType)) &&
                          llvm::is_contained({Tok::OpenParen, Tok::OpenBrace, Tok::ColonColon, Tok::Dot}, peek(1).kind);
    if (!at(Tok::OpenParen) && !at(Tok::OpenBracket) && !isNamedPattern) return parseParameter();
    uint32_t begin = here();
    NodeId pattern = parsePattern();
    return make(NodeKind::Parameter, begin, {pattern, accept(Tok::Colon) ? parseType() : NodeId(), NodeId()});
}

NodeId Parser::parseInterpolation() {
    uint32_t begin = here();
    Nodes parts{leaf(NodeKind::Literal)};
    for (bool isOpen = true; isOpen;) {
        uint32_t valueBegin = here();
        NodeId value = parseExpression();
        parts.push_back(at(Tok::FormatSpec) ? make(NodeKind::Formatted, valueBegin, {value, leaf(NodeKind::Literal)})
                                            : value);
        isOpen = at(Tok::StringMiddle);
        parts.push_back(isOpen || at(Tok::StringTail) ? leaf(NodeKind::Literal) : missing("`}`"));
    }
    return make(NodeKind::Interpolation, begin, parts);
}

NodeId Parser::parseMetaRecord() {
    uint32_t begin = here();
    Nodes labels;
    parseSeparated(Tok::OpenMetaRecord, Tok::CloseBrace, labels, [&] {
        return atLabel() ? parseLabeled([&] { return parseExpression(); }) : missing("a label, as in `name: value`");
    });
    if (!accept(Tok::Greater)) failExpecting("`>`").note("a meta record ends with `}}>`");
    return make(NodeKind::MetaRecord, begin, labels);
}

/// In a specialisation, a profile `mayDeclare` a field, as in `start: () -> () = work`.
NodeId Parser::parseProfile(bool mayDeclare) {
    uint32_t begin = here();
    Nodes settings;
    parseSeparated(Tok::OpenBrace, Tok::CloseBrace, settings, [&] {
        if (mayDeclare && atLabel() && peek().text == "start") return parseField(true);
        uint32_t settingBegin = here();
        Nodes names;
        do names.push_back(isWord(peek().kind) ? leaf(NodeKind::Name) : missing("a field's name"));
        while (accept(Tok::Dot));
        NodeId path = make(NodeKind::Path, settingBegin, names);
        if (!accept(Tok::Equal)) failExpecting("`=`").note("a profile is written `{{ path.to.field = value }}`");
        return make(NodeKind::Assign, settingBegin, {path, parseExpression()}, Tok::Equal);
    });
    return make(NodeKind::Profile, begin, settings);
}

} // namespace jade

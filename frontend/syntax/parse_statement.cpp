#include "frontend/syntax/parser.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade {

NodeId Parser::parseBlock() {
    return nested([&] {
        const Token& open = peek();
        uint32_t begin = here();
        bool followsCondition = at(Tok::Equal);
        if (!accept(Tok::OpenBrace)) {
            Diagnostic& error = failExpecting("`{`");
            if (followsCondition) error.fix("compare with `==`");
        }
        llvm::SaveAndRestore restrictions(restrictions_, Restrictions{false, false});
        Nodes statements;
        auto statement = [&] {
            if (!atDeclaration() || at(Tok::Val) || at(Tok::Name)) return parseStatement();
            if (indentationOf(cursor_) > indentationOf(declarationStart_) || !peek().isFirstOnLine) {
                fail(Diag::NestedDeclaration, peek().range, peek().text)
                    .fix("move it to the top level; for a local function, bind a lambda with `val`");
            } else {
                SourceRange next = peek().range;
                fail(Diag::UnclosedBrace, open.range).label(next, "the next declaration starts here");
                isOutOfStep_ = true;
            }
            return make(NodeKind::Error, here());
        };
        size_t failuresBefore = failures_;
        parseLines(statements, statement, false);
        if (at(Tok::CloseBrace) || failures_ == failuresBefore) expectCloser(Tok::CloseBrace, open);
        return make(NodeKind::Block, begin, statements);
    });
}

NodeId Parser::parseStatement() {
    bool isForeignBinding = (atWord("let") || atWord("const")) && at(Tok::Name, 1) && !peek(1).isFirstOnLine;
    if (isForeignBinding)
        diagnostics_.report(Diag::ForeignKeyword, peek().range, peek().text)
            .fix("write `val`, or `var` to change it")
            .replaceWith("val")
            .replaceWith("var");
    return at(Tok::Val) || at(Tok::Var) || isForeignBinding ? parseBinding() : parseAssignment();
}

NodeId Parser::parseBinding() {
    const Token& keyword = take();
    if (keyword.kind == Tok::Name) acceptModifier("mut");
    NodeId pattern = parsePattern();
    NodeId type = accept(Tok::Colon) ? parseType() : NodeId();
    if (!accept(Tok::Equal)) failExpecting("`=`").note("every binding has an initial value");
    NodeId value = parseExpression();
    if (at(Tok::Else)) refuseJoinedTest(pattern, value);
    NodeId otherwise = accept(Tok::Else) ? parseBlock() : NodeId();
    return modified(make(NodeKind::Binding, keyword.range.begin, {pattern, type, value, otherwise}),
                    {.isVar = keyword.kind != Tok::Val});
}

NodeId Parser::parseAssignment() {
    uint32_t begin = here();
    NodeId place = parseExpression(restrictions_);
    if (!atOnSameLine(Tok::Equal) && !atOnSameLine(Tok::OperatorEqual)) return place;
    const Token& assignment = take();
    Tok op = assignment.kind == Tok::Equal ? Tok::Equal : assignment.op;
    return make(NodeKind::Assign, begin, {place, parseExpression(restrictions_)}, op);
}

NodeId Parser::parseHeader() { return parseExpression({.noStructLiteral = true}); }

NodeId Parser::parseCondition() {
    if (!at(Tok::Val) && !at(Tok::Var)) return parseHeader();
    const Token& keyword = take();
    NodeId pattern = parsePattern();
    expect(Tok::Equal);
    NodeId value = parseHeader();
    refuseJoinedTest(pattern, value);
    if (at(Tok::Comma) || at(Tok::Semicolon) || atWord("where")) failJoinedTest(peek().range, peek().text);
    return modified(make(NodeKind::Test, keyword.range.begin, {pattern, value}), {.isVar = keyword.kind == Tok::Var});
}

void Parser::refuseJoinedTest(NodeId pattern, NodeId value) {
    const Node& matched = tree_[value];
    // `val true = a && b` means what it says.
    bool matchesBool = tree_[pattern].kind == NodeKind::Literal;
    if (matched.kind == NodeKind::Binary && (matched.op == Tok::AmpAmp || matched.op == Tok::PipePipe) && !matchesBool)
        failJoinedTest(matched.range, spelling(matched.op));
}

void Parser::failJoinedTest(SourceRange range, StringRef joint) {
    Diagnostic& error = fail(Diag::JoinedPatternTest, range, joint);
    if (joint == "||")
        error.fix("test one after the other, with `else if`");
    else
        error.fix("put the second test into an `if` of its own, after the first has succeeded")
            .fix("or write a `match` with a guard: `Some(x) if x > 0 => ...`");
}

NodeId Parser::parseIf() {
    uint32_t begin = here();
    Nodes parts;
    while (accept(Tok::If)) {
        parts.push_back(parseCondition());
        parts.push_back(parseBlock());
        if (!accept(Tok::Else)) return make(NodeKind::If, begin, parts);
    }
    parts.push_back(parseBlock());
    return make(NodeKind::If, begin, parts);
}

NodeId Parser::parseFor() {
    uint32_t begin = take().range.begin;
    NodeId pattern = parsePattern();
    expect(Tok::In);
    return make(NodeKind::For, begin, {pattern, parseHeader(), parseBlock()});
}

NodeId Parser::parseMatch() {
    uint32_t begin = take().range.begin;
    Nodes parts{parseHeader()};
    parseSeparated(Tok::OpenBrace, Tok::CloseBrace, parts, [&] { return parseArm(); });
    return make(NodeKind::Match, begin, parts);
}

NodeId Parser::parseArm() {
    uint32_t begin = here();
    NodeId pattern = parsePattern();
    NodeId guard = accept(Tok::If) ? parseExpression({.noLambda = true}) : NodeId();
    expect(Tok::FatArrow);
    // A block ends the arm, so that the next pattern may start with `(` or `-` on the same line.
    NodeId body = at(Tok::OpenBrace) && !atLabel(1) ? parseBlock() : parseAssignment();
    return make(NodeKind::Arm, begin, {pattern, guard, body});
}

NodeId Parser::parseTry() {
    uint32_t begin = take().range.begin;
    Nodes parts{parseBlock()};
    do {
        uint32_t catchBegin = here();
        expect(Tok::Catch);
        NodeId errorName = name();
        if (!accept(Tok::Colon)) failExpecting("`:`").note("a catch names the type that it takes: `catch e: NotFound`");
        parts.push_back(make(NodeKind::Catch, catchBegin, {errorName, parseType(), parseBlock()}));
    } while (at(Tok::Catch));
    return make(NodeKind::Try, begin, parts);
}

NodeId Parser::parseWith() {
    uint32_t begin = take().range.begin;
    uint32_t bindingsBegin = here();

    Nodes bindings;
    do {
        if (atWord("Storage") && at(Tok::Dot, 1)) {
            bindings.push_back(parseArena());
            continue;
        }
        uint32_t bindingBegin = here();
        NodeId target = at(Tok::Name) ? parseType() : missing("a service or a name");
        expect(Tok::Equal);
        bindings.push_back(make(NodeKind::Assign, bindingBegin, {target, parseHeader()}, Tok::Equal));
    } while (accept(Tok::Comma));
    NodeId bindingGroup = make(NodeKind::Group, bindingsBegin, bindings);
    return make(NodeKind::With, begin, {bindingGroup, parseBlock()});
}

NodeId Parser::parseArena() {
    uint32_t begin = take().range.begin;
    take();
    if (!atWord("arena") || !at(Tok::OpenBracket, 1)) return missing("`arena[Role]`, as in `Storage.arena[Scratch]`");
    take();
    take();
    NodeId role = parseType();
    expect(Tok::CloseBracket);
    return make(NodeKind::Arena, begin, {role});
}

} // namespace jade

#include "frontend/syntax/parser.h"

#include "frontend/syntax/views.h"

#include <llvm/Support/SaveAndRestore.h>

namespace jade {
namespace {

bool isBoolLiteral(const Node& node) {
    return node.kind == NodeKind::Literal && (node.op == Tok::True || node.op == Tok::False);
}

} // namespace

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
            return !atDeclaration() || at(Tok::Val) || at(Tok::Name) ? parseStatement() : parseDeclarationInBlock(open);
        };
        size_t failuresBefore = failures_;
        parseLines(statements, statement, false);
        if (at(Tok::CloseBrace) || failures_ == failuresBefore) expectCloser(Tok::CloseBrace, open);
        return make(NodeKind::Block, begin, statements);
    });
}

NodeId Parser::parseDeclarationInBlock(const Token& open) {
    bool isIndented = !peek().isFirstOnLine || indentationOf(cursor_) > indentationOf(declarationStart_);
    if (at(Tok::Def) && (isIndented || !hasUnclosedBrace_)) return parseLocalFunction();
    if (isIndented) {
        bool isFunction = at(Tok::Pub) && at(Tok::Def, 1);
        fail(Diag::NestedDeclaration, peek().range, peek().text)
            .fix("{}move it to the top level", isFunction ? "remove `pub`, or " : "");
    } else {
        SourceRange next = peek().range;
        fail(Diag::UnclosedBrace, open.range).label(next, "the next declaration starts here");
        isOutOfStep_ = true;
    }
    return make(NodeKind::Error, here());
}

NodeId Parser::parseLocalFunction() {
    NodeId function = parseFunction();
    if (!tree_.as<ast::Function>(function).body) failExpecting("the function's body");
    return function;
}

NodeId Parser::parseStatement() {
    // The word is not reserved, so it may also name a variable, or the type of a struct literal.
    if (atWord("defer") && at(Tok::OpenBrace, 1) && !peek(1).breaksLine && (!atLabel(2) || atLoopLabel(2))) {
        uint32_t begin = take().range.begin;
        return make(NodeKind::Defer, begin, {parseBlock()});
    }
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
    if (at(Tok::Else)) refuseJoinedBinding(pattern, value);
    NodeId otherwise = accept(Tok::Else) ? parseBlock() : NodeId();
    return modified(make(NodeKind::Binding, keyword.range.begin, {pattern, type, value, otherwise}),
                    {.isVar = keyword.kind != Tok::Val});
}

NodeId Parser::parseAssignment() {
    if (atLoopLabel()) return nested([&] { return parseLoop(); });
    uint32_t begin = here();
    NodeId place = parseExpression(restrictions_);
    if (!atOnSameLine(Tok::Equal) && !atOnSameLine(Tok::OperatorEqual)) return place;
    const Token& assignment = take();
    Tok op = assignment.kind == Tok::Equal ? Tok::Equal : assignment.op;
    return make(NodeKind::Assign, begin, {place, parseExpression(restrictions_)}, op);
}

NodeId Parser::parseHeader() { return parseExpression({.noStructLiteral = true}); }

NodeId Parser::parseSubject(Restrictions restrictions) {
    uint32_t begin = here();
    if (!accept(Tok::Amp)) return parseExpression(restrictions);
    return make(NodeKind::Inout, begin, {parseExpression(restrictions)});
}

NodeId Parser::parseCondition() {
    uint32_t begin = here();
    Nodes parts;
    do parts.push_back(atTest() ? parseTest() : parseExpression({.noStructLiteral = true, .endsBeforeTest = true}));
    while (accept(Tok::AmpAmp));
    if (parts.size() == 1) return parts.front();

    // `&&` binds tighter than `||`, so such a part would make the test optional.
    for (NodeId part : parts)
        if (tree_[part].kind == NodeKind::Binary && tree_[part].op == Tok::PipePipe)
            failJoinedTest(tree_[part].range, "||");
    return make(NodeKind::Conditions, begin, parts);
}

NodeId Parser::parseTest() {
    const Token& keyword = take();
    NodeId pattern = parsePattern();
    expect(Tok::Equal);
    // `val false = a && b` matches all of `a && b`.
    bool matchesBool = isBoolLiteral(tree_[pattern]);
    NodeId value = parseSubject({.noStructLiteral = true, .endsBeforeTest = true, .endsBeforeAnd = !matchesBool});
    if (tree_[value].kind == NodeKind::Binary && tree_[value].op == Tok::PipePipe && !matchesBool)
        failJoinedTest(tree_[value].range, "||");
    if (at(Tok::Comma) || at(Tok::Semicolon) || atWord("where")) failJoinedTest(peek().range, peek().text);
    return modified(make(NodeKind::Test, keyword.range.begin, {pattern, value}), {.isVar = keyword.kind == Tok::Var});
}

void Parser::refuseJoinedBinding(NodeId pattern, NodeId value) {
    const Node& matched = tree_[value];
    bool isJoined = matched.kind == NodeKind::Binary && (matched.op == Tok::AmpAmp || matched.op == Tok::PipePipe);
    if (isJoined && !isBoolLiteral(tree_[pattern])) failJoinedTest(matched.range, spelling(matched.op));
}

void Parser::failJoinedTest(SourceRange range, StringRef joint) {
    Diagnostic& error = fail(Diag::JoinedPatternTest, range, joint);
    if (joint == "||")
        error.fix("test one after the other, with `else if`")
            .fix("or put parentheses around an `||` that has no `val`");
    else if (joint == "&&")
        error.note("only the condition of an `if` or a `while` can be such a chain, and without parentheses")
            .fix("write `if val Some(x) = a && x > 0 {{ ... }}`");
    else
        error.fix("join them with `&&`");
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

NodeId Parser::parseLoop() {
    uint32_t begin = here();
    NodeId label = at(Tok::Name) ? name() : NodeId();
    if (label) expect(Tok::Colon);
    if (accept(Tok::While)) return make(NodeKind::While, begin, {parseCondition(), parseBlock(), label});

    expect(Tok::For);
    NodeId pattern = parsePattern();
    expect(Tok::In);
    return make(NodeKind::For, begin, {pattern, parseSubject(), parseBlock(), label});
}

NodeId Parser::parseJump() {
    const Token& keyword = take();
    NodeId label = at(Tok::Name) && !peek().isFirstOnLine ? name() : NodeId();
    return make(keyword.kind == Tok::Break ? NodeKind::Break : NodeKind::Continue, keyword.range.begin, {label});
}

NodeId Parser::parseMatch() {
    uint32_t begin = take().range.begin;
    Nodes parts{parseSubject()};
    parseSeparated(Tok::OpenBrace, Tok::CloseBrace, parts, [&] { return parseArm(); });
    return make(NodeKind::Match, begin, parts);
}

NodeId Parser::parseArm() {
    uint32_t begin = here();
    NodeId pattern = parsePattern();
    NodeId guard = accept(Tok::If) ? parseExpression({.noLambda = true}) : NodeId();
    expect(Tok::FatArrow);
    // A block ends the arm, so that the next pattern may start with `(` or `-` on the same line.
    NodeId body = atBlock() ? parseBlock() : parseAssignment();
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

#pragma once

#include "frontend/syntax/lexer.h"
#include "frontend/syntax/tree.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace jade {

/// A recursive-descent parser for one file.
///
/// After an error it is *lost*: it sees only `Tok::End`, so every rule returns at once with what it has, until a
/// list of statements or declarations finds the next line to go on from.
class Parser {
public:
    static ParsedFile parse(const Sources& sources, FileId file, SyntaxTree& tree, Diagnostics& diagnostics);
    /// For what is typed at a prompt. The last item is a function that holds the statements, if only none.
    static ParsedFile parseInput(const Sources& sources, FileId file, SyntaxTree& tree, Diagnostics& diagnostics);

private:
    using Nodes = SmallVector<NodeId, 8>;
    using Rule = llvm::function_ref<NodeId()>;

    /// What the surrounding construct takes for itself.
    struct Restrictions {
        bool noStructLiteral = false;
        bool noLambda = false;
        /// In a condition, an expression ends before `&& val`.
        bool endsBeforeTest = false;
        /// The value of a test ends before any `&&`.
        bool endsBeforeAnd = false;
    };

    Parser(const Sources& sources, std::vector<Token> tokens, SyntaxTree& tree, Diagnostics& diagnostics);

    // parser.cpp: the cursor, lists and recovery
    const Token& peek(size_t ahead = 0) const;
    bool at(Tok kind, size_t ahead = 0) const { return peek(ahead).kind == kind; }
    bool atOnSameLine(Tok kind) const { return at(kind) && !peek().breaksLine; }
    bool atWord(StringRef word) const { return at(Tok::Name) && peek().text == word; }
    bool atLabel(size_t ahead = 0) const { return isWord(peek(ahead).kind) && at(Tok::Colon, ahead + 1); }
    bool atLoopLabel(size_t ahead = 0) const {
        return at(Tok::Name, ahead) && atLabel(ahead) && (at(Tok::For, ahead + 2) || at(Tok::While, ahead + 2));
    }
    /// At a `{` that opens fields, as in `{ x: 1 }`.
    bool atRecord() const { return at(Tok::OpenBrace) && atLabel(1) && !atLoopLabel(1); }
    bool atBlock() const { return at(Tok::OpenBrace) && !atRecord(); }
    bool atTest(size_t ahead = 0) const { return at(Tok::Val, ahead) || at(Tok::Var, ahead); }
    bool atRow() const { return at(Tok::OpenRow) || at(Tok::OpenMetaRow); }
    Tok kindAfterPartner() const;
    /// At the `(` of a function type.
    bool atFunctionType() const;
    const Token& take();
    bool accept(Tok kind);
    /// Takes a word that is special only when a name follows it.
    bool acceptModifier(StringRef word);
    void expect(Tok kind);
    void expectCloser(Tok closer, const Token& opener);
    Diagnostic& fail(Diag kind, SourceRange range, StringRef first = {}, StringRef second = {});
    Diagnostic& failExpecting(StringRef what);
    NodeId missing(StringRef what);
    NodeId nested(Rule rule);
    bool deepen();

    uint32_t here() const { return tokens_[cursor_].range.begin; }
    NodeId make(NodeKind kind, uint32_t begin, ArrayRef<NodeId> children = {}, Tok op = Tok::End);
    NodeId modified(NodeId node, Modifiers modifiers);
    NodeId leaf(NodeKind kind);
    NodeId name();
    /// Items between brackets, separated by commas or by line breaks that count.
    void parseSeparated(Tok opener, Tok closer, Nodes& items, Rule item);
    NodeId group(Tok opener, Tok closer, Rule item);
    /// Items that each end at a line break or `;`, up to a `}` or the end of the file.
    void parseLines(Nodes& items, Rule item, bool areDeclarations);
    void recover(size_t itemStart, bool isDeclaration);
    uint32_t indentationOf(size_t token) const;

    // parse_declaration.cpp
    bool atDeclaration() const;
    NodeId parseItem();
    NodeId parseItemBody();
    NodeId parseForeignType();
    NodeId parseImport();
    NodeId parseFunction(bool isMember = false);
    NodeId parseExtern();
    NodeId parseParameter();
    NodeId parseGenerics();
    NodeId parseGeneric();
    NodeId parseBounds();
    NodeId parseConstant();
    NodeId parseTypeDeclaration();
    NodeId parseNewtype();
    NodeId parseRowAlias();
    NodeId parseField(bool isInBlueprint = false);
    NodeId parseVariants();
    NodeId parseVariantField();
    NodeId parseInterface(NodeKind kind);
    NodeId parseProvide();
    NodeId parseMembers();
    /// Fails at a member that is no function or constant.
    void refuseMember(const Token& open, size_t ownerStart);
    NodeId parseRefinements();

    // parse_type.cpp
    NodeId parseType();
    NodeId parseDynType();
    NodeId parseParenthesizedType();
    NodeId parseRow(Tok opener);
    NodeId parsePath();

    // parse_pattern.cpp
    NodeId parsePattern();
    NodeId parseSinglePattern();
    NodeId parseSimplePattern();
    NodeId parseListPattern();

    // parse_statement.cpp
    NodeId parseBlock();
    /// At a keyword such as `def` or `type` in the block that `open` starts.
    NodeId parseDeclarationInBlock(const Token& open);
    NodeId parseLocalFunction();
    NodeId parseStatement();
    NodeId parseBinding();
    NodeId parseAssignment();
    NodeId parseHeader();
    /// What a `match`, a test or a `for` looks at: an expression, or `&place`.
    NodeId parseSubject(Restrictions restrictions = {true, false, false, false});
    NodeId parseCondition();
    NodeId parseTest();
    /// Fails if the value of a binding with an `else` has taken in a further condition.
    void refuseJoinedBinding(NodeId pattern, NodeId value);
    void failJoinedTest(SourceRange range, StringRef joint);
    NodeId parseIf();
    /// A `while` or a `for`, with its label if it has one.
    NodeId parseLoop();
    NodeId parseJump();
    NodeId parseMatch();
    NodeId parseArm();
    NodeId parseTry();
    NodeId parseWith();
    NodeId parseArena();

    // parse_expression.cpp
    NodeId parseExpression() { return parseExpression(Restrictions{false, false}); }
    NodeId parseExpression(Restrictions restrictions);
    NodeId parseBinary(int loosest);
    NodeId parseUnary();
    NodeId parsePostfix();
    bool atStructLiteral(NodeId type);
    NodeId parseFields(NodeKind kind, uint32_t begin, NodeId type, Rule value);
    NodeId parseFieldValue(Rule value);
    NodeId parseStructLiteral(uint32_t begin, NodeId type);
    NodeId parseListOrArray();
    NodeId parseLabeled(Rule value);
    NodeId parseArgument();
    NodeId parsePrimary();
    NodeId parseParenthesized(Rule item);
    NodeId parseLambda();
    NodeId parseLambdaParameter();
    NodeId parseInterpolation();
    NodeId parseMetaRecord();
    bool atProfile() const {
        return at(Tok::OpenBrace) && isWord(peek(1).kind) && (at(Tok::Dot, 2) || at(Tok::Equal, 2));
    }
    NodeId parseProfile(bool mayDeclare = false);

    const Sources& sources_;
    std::vector<Token> tokens_;
    SyntaxTree& tree_;
    Diagnostics& diagnostics_;
    size_t cursor_ = 0;
    unsigned depth_ = 0;
    Restrictions restrictions_{false, false};
    /// The file has more `{` than `}`.
    bool hasUnclosedBrace_ = false;
    bool isLost_ = false;
    /// Lost so badly that only a list of declarations may recover.
    bool isOutOfStep_ = false;
    size_t failures_ = 0;
    size_t declarationStart_ = 0;
    Diagnostic unreported_;
};

} // namespace jade

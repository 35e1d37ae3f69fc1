#include "frontend/syntax/habits.h"
#include "frontend/syntax/parser.h"

namespace jade {
namespace {

bool isForeignType(StringRef word) {
    return llvm::is_contained({"struct", "enum", "class", "trait", "interface", "impl"}, word);
}
bool isForeignDef(StringRef word) { return word == "fn" || word == "func" || word == "fun" || word == "function"; }
bool isForeignVal(StringRef word) { return word == "const" || word == "let" || word == "static"; }

} // namespace

bool Parser::atDeclaration() const {
    switch (peek().kind) {
    case Tok::Pub:
    case Tok::Import:
    case Tok::Def:
    case Tok::Val:
    case Tok::Type:
    case Tok::Newtype:
    case Tok::Protocol:
    case Tok::Provide:
    case Tok::Service:
    case Tok::Typefn:
    case Tok::Extern: return true;
    default: break;
    }
    bool isSpecialWord = atWord("tag") || atWord("row") || atWord("get") || atWord("private");
    return at(Tok::Name) && (isSpecialWord || isForeignType(peek().text) || isForeignDef(peek().text)) &&
           isWord(peek(1).kind);
}

NodeId Parser::parseItem() {
    uint32_t begin = here();
    bool isPublic = accept(Tok::Pub);
    NodeId item = parseItemBody();
    Node& node = tree_[item];
    node.range.begin = begin;
    node.modifiers.isPublic = isPublic;
    if (node.kind != NodeKind::Function && node.kind != NodeKind::Provide) node.modifiers.isBroken = isLost_;
    return item;
}

NodeId Parser::parseItemBody() {
    switch (peek().kind) {
    case Tok::Import: return parseImport();
    case Tok::Def:
    case Tok::Typefn: return parseFunction();
    case Tok::Val:
    case Tok::Var: return parseConstant();
    case Tok::Type: return parseTypeDeclaration();
    case Tok::Newtype: return parseNewtype();
    case Tok::Protocol: return parseInterface(NodeKind::Protocol);
    case Tok::Service: return parseInterface(NodeKind::Service);
    case Tok::Provide: return parseProvide();

    case Tok::Extern: return parseExtern();
    default: break;
    }
    if (at(Tok::Name, 1)) {
        if (atWord("tag")) return parseTypeDeclaration();
        if (atWord("row")) return parseRowAlias();
        if (isForeignDef(peek().text)) return parseFunction();
        if (isForeignVal(peek().text)) return parseConstant();
        if (isForeignType(peek().text)) return parseForeignType();
    }
    failExpecting("a declaration")
        .note("a file holds declarations such as `def`, `type` and `val`; statements go into `def main()`");
    return make(NodeKind::Error, here());
}

/// Declares the name all the same, so that its uses are not reported too.
NodeId Parser::parseForeignType() {
    const Token& keyword = take();
    NodeId typeName = name();
    bool isProtocol = keyword.text == "trait" || keyword.text == "interface";
    std::string_view form = keyword.text == "impl"   ? "provide {} {{ ... }}"
                            : isProtocol             ? "protocol {} {{ ... }}"
                            : keyword.text == "enum" ? "type {} : enum = | A | B"
                                                     : "type {} : struct {{ ... }}";
    fail(Diag::ForeignKeyword, keyword.range, keyword.text)
        .fix("write `{}`", fmt::format(fmt::runtime(form), tree_[typeName].text));
    return make(keyword.text == "impl" ? NodeKind::Error : NodeKind::Struct, keyword.range.begin,
                {typeName, NodeId(), NodeId(), NodeId()});
}

NodeId Parser::parseImport() {
    uint32_t begin = take().range.begin;
    auto alias = [&] { return accept(Tok::As) ? name() : NodeId(); };
    // A file may be named like a keyword.
    auto segment = [&] { return isWord(peek().kind) ? leaf(NodeKind::Name) : name(); };
    uint32_t pathBegin = here();
    Nodes segments{segment()};
    while (at(Tok::ColonColon) && !at(Tok::OpenBrace, 1)) {
        take();
        segments.push_back(segment());
    }
    NodeId path = make(NodeKind::Path, pathBegin, segments);
    if (!accept(Tok::ColonColon)) return make(NodeKind::Import, begin, {path, NodeId(), alias()});
    NodeId names = group(Tok::OpenBrace, Tok::CloseBrace, [&] {
        uint32_t nameBegin = here();
        return make(NodeKind::ImportedName, nameBegin, {name(), alias()});
    });
    return make(NodeKind::Import, begin, {path, names, NodeId()});
}

NodeId Parser::parseFunction(bool isMember) {
    const Token& keyword = take();
    if (isForeignDef(keyword.text))
        diagnostics_.report(Diag::ForeignKeyword, keyword.range, keyword.text).fix("write `def`").replaceWith("def");
    Modifiers modifiers;
    modifiers.isGetter = keyword.text == "get";
    modifiers.isTypefn = keyword.kind == Tok::Typefn;
    // Any word can follow a `.`, so a member may be named like a keyword.
    NodeId functionName = isMember && isWord(peek().kind) ? leaf(NodeKind::Name) : name();
    NodeId generics = parseGenerics();
    NodeId parameters = group(Tok::OpenParen, Tok::CloseParen, [&] { return parseParameter(); });
    NodeId row;
    NodeId result;
    if (modifiers.isTypefn && atRow())
        failExpecting("`->`").note("a `typefn` has the row `->Meta{{Throw[DiagnosticSet]}}`");
    if (at(Tok::Colon)) failExpecting("`->` before the result type");
    if (atRow()) row = parseRow(peek().kind);
    if (row && (at(Tok::Equal) || atBlock() || peek().breaksLine))
        failExpecting("a result type after the row").fix("write `()` if the function has no result");
    if (row || accept(Tok::Arrow)) result = parseType();
    modifiers.isBroken = isLost_;

    NodeId body;
    if (accept(Tok::Equal)) {
        if (atBlock()) diagnostics_.report(Diag::BlockAfterEquals, tokens_[cursor_ - 1].range).fix("remove the `=`");
        body = parseAssignment();
    } else if (at(Tok::OpenBrace)) {
        body = parseBlock();
    }
    NodeId refinements = parseRefinements();
    return modified(make(NodeKind::Function, keyword.range.begin,
                         {functionName, generics, parameters, row, result, body, refinements}),
                    modifiers);
}

NodeId Parser::parseExtern() {
    take();
    if (!at(Tok::Def)) return missing("`def` after `extern`");
    NodeId function = parseFunction();
    tree_[function].modifiers.isExtern = true;
    return function;
}

NodeId Parser::parseParameter() {
    uint32_t begin = here();
    Modifiers modifiers;
    modifiers.isInout = !atLabel() && accept(Tok::Inout);
    modifiers.isOwn = !modifiers.isInout && acceptModifier("own");
    NodeId parameterName = at(Tok::SelfValue) ? leaf(NodeKind::Name) : name();
    NodeId type = accept(Tok::Colon) ? parseType() : NodeId();
    NodeId fallback = accept(Tok::Equal) ? parseExpression() : NodeId();
    return modified(make(NodeKind::Parameter, begin, {parameterName, type, fallback}), modifiers);
}

NodeId Parser::parseGenerics() {
    if (at(Tok::Less)) failExpecting("`[` before type parameters").fix("write `[T]` instead of `<T>`");
    if (!at(Tok::OpenBracket)) return {};
    return group(Tok::OpenBracket, Tok::CloseBracket, [&] { return parseGeneric(); });
}

NodeId Parser::parseGeneric() {
    uint32_t begin = here();
    Modifiers modifiers;
    modifiers.isReified = acceptModifier("reified");
    modifiers.isRow = acceptModifier("row");
    modifiers.isPhantom = acceptModifier("phantom");
    NodeId genericName = name();
    NodeId bounds = parseBounds();
    NodeId fallback = accept(Tok::Equal) ? parseType() : NodeId();
    return modified(make(NodeKind::Generic, begin, {genericName, bounds, fallback}), modifiers);
}

NodeId Parser::parseBounds() {
    if (!accept(Tok::Colon)) return {};
    uint32_t begin = here();
    Nodes bounds;
    do {
        uint32_t boundBegin = here();
        Tok prefix = at(Tok::Question) || at(Tok::Bang) ? take().kind : Tok::End;
        NodeId bound = parseType();
        bounds.push_back(prefix == Tok::End ? bound : make(NodeKind::Unary, boundBegin, {bound}, prefix));
    } while (accept(Tok::Plus));
    if (atOnSameLine(Tok::Amp))
        fail(Diag::Expected, peek().range, "`+`", "`&`").fix("join bounds with `+`").replaceWith("+");
    return make(NodeKind::Group, begin, bounds);
}

NodeId Parser::parseConstant() {
    const Token& keyword = take();
    if (keyword.kind == Tok::Var) {
        diagnostics_.report(Diag::TopLevelVar, keyword.range)
            .fix("write `val` for a constant; keep state in a shared object and pass it along");
        ++failures_;
    } else if (keyword.kind == Tok::Name) {
        diagnostics_.report(Diag::ForeignKeyword, keyword.range, keyword.text).fix("write `val`").replaceWith("val");
    }
    NodeId constantName = name();
    NodeId type = accept(Tok::Colon) ? parseType() : NodeId();
    expect(Tok::Equal);
    NodeId constant = make(NodeKind::Constant, keyword.range.begin, {constantName, type, parseExpression()});
    tree_[constant].modifiers.isVar = keyword.kind == Tok::Var;
    return constant;
}

NodeId Parser::parseTypeDeclaration() {
    const Token& keyword = take();
    uint32_t begin = keyword.range.begin;
    bool isTag = keyword.kind != Tok::Type;
    NodeId typeName = name();
    NodeId generics = parseGenerics();
    if (!isTag && accept(Tok::Equal)) return make(NodeKind::Alias, begin, {typeName, generics, parseType()});

    expect(Tok::Colon);
    bool isBlueprint = atWord("blueprint");
    NodeKind kind = NodeKind::Struct;
    NodeId members;
    if (atWord("enum")) {
        take();
        kind = isTag ? NodeKind::Tag : NodeKind::Enum;
        members = parseVariants();
    } else if ((atWord("struct") || isBlueprint) && !isTag) {
        take();
        members = group(Tok::OpenBrace, Tok::CloseBrace, [&] { return parseField(isBlueprint); });
    } else {
        failExpecting(isTag ? "`enum`" : "`struct`, `enum` or `blueprint`");
    }
    return modified(make(kind, begin, {typeName, generics, members, parseRefinements()}), {.isBlueprint = isBlueprint});
}

NodeId Parser::parseNewtype() {
    uint32_t begin = take().range.begin;
    NodeId typeName = name();
    NodeId generics = parseGenerics();
    expect(Tok::Equal);
    uint32_t fieldBegin = here();
    NodeId field = make(NodeKind::Field, fieldBegin, {NodeId(), parseType()});
    NodeId fields = make(NodeKind::Group, fieldBegin, {field});
    Nodes parts;
    while (accept(Tok::Amp)) parts.push_back(at(Tok::OpenBrace) ? parseProfile(true) : parseType());
    NodeId composed = parts.empty() ? NodeId() : make(NodeKind::Group, fieldBegin, parts);
    return make(NodeKind::Newtype, begin, {typeName, generics, fields, parseRefinements(), composed});
}

NodeId Parser::parseRowAlias() {
    uint32_t begin = take().range.begin;
    NodeId rowName = name();
    NodeId generics = parseGenerics();
    expect(Tok::Equal);
    return modified(make(NodeKind::Alias, begin, {rowName, generics, parseRow(Tok::OpenBrace)}), {.isRow = true});
}

NodeId Parser::parseField(bool isInBlueprint) {
    uint32_t begin = here();
    Modifiers modifiers;
    modifiers.isPrivate = acceptModifier("private");
    modifiers.isVar = !atLabel() && accept(Tok::Var);
    if (!atLabel()) {
        bool isMethod = at(Tok::Def);
        if (at(Tok::Name)) take();
        Diagnostic& error = failExpecting("a field, as in `name: Type`");
        if (isMethod) error.fix("move methods into a `provide` block after the type");
        return make(NodeKind::Error, begin);
    }
    NodeId fieldName = leaf(NodeKind::Name);
    take();
    NodeId type = parseType();
    NodeId fallback = accept(Tok::Equal) ? parseExpression() : NodeId();
    // `db: Pool { size: 2 }` is short for `db: Pool = Pool { size: 2 }`.
    if (isInBlueprint && !fallback && atOnSameLine(Tok::OpenBrace))
        fallback = parseStructLiteral(tree_[type].range.begin, type);
    return modified(make(NodeKind::Field, begin, {fieldName, type, fallback, parseRefinements()}), modifiers);
}

NodeId Parser::parseVariants() {
    if (!accept(Tok::Equal)) failExpecting("`=`").note("an enum is written `type Light : enum = | Red | Green`");
    uint32_t begin = here();
    accept(Tok::Pipe);
    Nodes variants;
    do {
        uint32_t variantBegin = here();
        NodeId variantName = name();
        NodeId fields;
        if (atOnSameLine(Tok::OpenParen))
            fields = group(Tok::OpenParen, Tok::CloseParen, [&] { return parseVariantField(); });
        variants.push_back(make(NodeKind::Variant, variantBegin, {variantName, fields}));
    } while (accept(Tok::Pipe));
    return make(NodeKind::Group, begin, variants);
}

NodeId Parser::parseVariantField() {
    if (atLabel()) return parseField();
    uint32_t begin = here();
    return make(NodeKind::Field, begin, {NodeId(), parseType()});
}

NodeId Parser::parseInterface(NodeKind kind) {
    uint32_t begin = take().range.begin;
    NodeId interfaceName = name();
    NodeId generics = parseGenerics();
    NodeId required = kind == NodeKind::Protocol ? parseBounds() : NodeId();
    if (required && at(Tok::Comma))
        fail(Diag::Expected, peek().range, "`+`", "`,`").fix("join the required protocols with `+`").replaceWith("+");
    NodeId members = parseMembers();
    return make(kind, begin, {interfaceName, generics, members, parseRefinements(), required});
}

NodeId Parser::parseProvide() {
    uint32_t begin = take().range.begin;
    // In `provide [i64] { ... }` the brackets are the type.
    bool isListType = kindAfterPartner() == Tok::OpenBrace;
    NodeId generics = isListType ? NodeId() : parseGenerics();
    NodeId protocol;
    NodeId type = parseType();
    if (accept(Tok::For)) protocol = std::exchange(type, parseType());
    Modifiers modifiers;
    modifiers.isBroken = isLost_;
    return modified(make(NodeKind::Provide, begin, {protocol, generics, parseMembers(), type}), modifiers);
}

NodeId Parser::parseMembers() {
    const Token& open = peek();
    size_t ownerStart = declarationStart_;
    expect(Tok::OpenBrace);
    Nodes members;
    auto parseMember = [&] {
        uint32_t begin = here();
        if (at(Tok::Pub)) diagnostics_.report(Diag::PubOnMember, take().range).fix("remove `pub`");
        bool isPrivate = acceptModifier("private");
        bool isFunction = at(Tok::Def) || atWord("get") || isForeignDef(peek().text);
        bool isProperty = at(Tok::Var) && at(Tok::OpenBrace, 4);
        bool isConstant = at(Tok::Val) || (at(Tok::Var) && !isProperty) || (atWord("const") && at(Tok::Name, 1));
        NodeId member;
        if (isFunction || isConstant) {
            member = isFunction ? parseFunction(true) : parseConstant();
        } else {
            refuseMember(open, ownerStart);
            member = make(NodeKind::Error, here());
        }
        tree_[member].modifiers.isPrivate = isPrivate;
        tree_[member].range.begin = begin;
        return member;
    };
    ++depth_;
    size_t failuresBefore = failures_;
    parseLines(members, parseMember, true);
    --depth_;
    declarationStart_ = ownerStart;
    if (at(Tok::CloseBrace) || failures_ == failuresBefore) expectCloser(Tok::CloseBrace, open);
    return make(NodeKind::Group, open.range.begin, members);
}

void Parser::refuseMember(const Token& open, size_t ownerStart) {
    const Token& found = peek();
    bool isDeclaration = atDeclaration();
    if (isDeclaration && found.isFirstOnLine && indentationOf(cursor_) <= indentationOf(ownerStart)) {
        fail(Diag::UnclosedBrace, open.range).label(found.range, "the next declaration starts here");
        return;
    }
    // `type Key : struct` is a whole declaration in the wrong place.
    bool isDataType = at(Tok::Colon, 2) && llvm::is_contained({"struct", "enum", "blueprint"}, peek(3).text);
    if ((at(Tok::Type) || atWord("associatedtype") || atWord("typealias")) && at(Tok::Name, 1) && !isDataType) {
        StringRef name = peek(1).text;
        fail(Diag::AssociatedType, found.range.to(peek(1).range))
            .fix("declare `protocol Name[{}]`, and choose the type in each provide: `provide Name[i64] for ...`", name)
            .fix("if it is only another name for a type, move it to the top level: `type {} = ...`", name);
        return;
    }
    SourceRange range = found.range;
    auto advice = adviceAt(tokens_, cursor_);
    bool isField = atLabel();
    bool isFunction = at(Tok::Name) && at(Tok::OpenParen, 1);
    Diagnostic& error = isDeclaration || isField || isFunction || advice
                            ? fail(Diag::Expected, range, "`def`, `get` or `val`", fmt::format("`{}`", found.text))
                            : failExpecting("`def`, `get` or `val`");
    if (isDeclaration)
        error.fix("move it to the top level");
    else if (isField)
        error.fix("only a struct has fields; write a getter: `get {}(self) -> ...`", found.text);
    else if (isFunction)
        error.fix("write `def` before it");
    else if (advice)
        error.fix("{}", *advice);
}

NodeId Parser::parseRefinements() {
    uint32_t begin = here();
    Nodes refinements;
    while (at(Tok::OpenMetaRecord) || accept(Tok::Refine))
        refinements.push_back(nested([&] { return at(Tok::OpenMetaRecord) ? parseMetaRecord() : parsePostfix(); }));
    return refinements.empty() ? NodeId() : make(NodeKind::Group, begin, refinements);
}

} // namespace jade

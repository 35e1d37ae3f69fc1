// The call around the cursor is found among the tokens, since it is seldom complete.

#include "frontend/syntax/lone_file.h"
#include "frontend/syntax/signature.h"
#include "tools/lsp/features.h"

namespace jade::lsp {
namespace {

/// A bracket that is open at the cursor.
struct OpenBracket {
    /// The tokens before it, without type arguments.
    ArrayRef<Token> callee;
    Tok kind = Tok::End;
    /// The last label in it so far, and the commas since that or since its start.
    StringRef label;
    size_t commas = 0;
};

SmallVector<OpenBracket> bracketsAround(ArrayRef<Token> tokens, uint32_t offset) {
    SmallVector<OpenBracket> open;
    ArrayRef<Token> beforeTypeArguments;
    for (auto [index, token] : llvm::enumerate(tokens)) {
        if (token.range.begin >= offset || token.kind == Tok::End) break;
        Tok kind = token.kind;
        bool followsBracket = index > 0 && tokens[index - 1].kind == Tok::CloseBracket;
        if (isOpener(kind))
            open.push_back(
                {followsBracket && kind != Tok::OpenBracket ? beforeTypeArguments : tokens.take_front(index), kind});
        if (open.empty()) continue;
        if (kind == Tok::Comma) ++open.back().commas;
        if (isWord(kind) && tokens[index + 1].kind == Tok::Colon)
            open.back() = {open.back().callee, open.back().kind, token.text};
        // As in the lexer, a brace also closes the brackets that were left open inside it.
        while (kind == Tok::CloseBrace && open.size() > 1 && open.back().kind < Tok::OpenBrace) open.pop_back();
        if (isCloser(kind)) beforeTypeArguments = open.pop_back_val().callee;
    }
    return open;
}

json::Value help(const std::string& label, ArrayRef<std::string> parameters, size_t active, StringRef documentation) {
    json::Array list;
    for (const std::string& parameter : parameters) list.push_back(json::Object{{"label", parameter}});
    json::Object signature{{"label", label}, {"parameters", std::move(list)}};
    if (!documentation.empty()) signature["documentation"] = markdown(documentation);
    return json::Object{
        {"signatures", json::Array{std::move(signature)}}, {"activeSignature", 0}, {"activeParameter", active}};
}

/// Whether the first parameter is not among the arguments: the receiver of a method, or the subject of a refinement.
bool hasImplicitArgument(Analysis& analysis, DeclId callee, ArrayRef<Token> tokens) {
    if (analysis.db[callee].modifiers.isTypefn) {
        while (tokens.size() > 2 && tokens.end()[-2].kind == Tok::ColonColon) tokens = tokens.drop_back(2);
        return tokens.size() > 1 && tokens.end()[-2].kind == Tok::Refine;
    }
    if (!analysis.db.decls.hasSelf(callee) || tokens.size() < 3) return false;
    const Mention* base = isWord(tokens.end()[-3].kind) ? analysis.mentionAt(tokens.end()[-3].range.begin) : nullptr;
    return !base || !base->decl || analysis.db[base->decl].kind >= DeclKind::Function ||
           analysis.db[base->decl].isValue();
}

json::Value helpFor(Analysis& analysis, const Mention& callee, const OpenBracket& bracket) {
    CompilerDB& db = analysis.db;
    DeclKind kind = callee.decl ? db[callee.decl].kind : DeclKind::Constant;
    if (kind == DeclKind::Struct ? bracket.kind != Tok::OpenBrace : bracket.kind != Tok::OpenParen) return nullptr;
    SmallVector<std::string> parameters;
    if (kind != DeclKind::Function && kind != DeclKind::Variant && kind != DeclKind::Newtype &&
        kind != DeclKind::Struct) {
        TypeId type = callee.decl ? db.signatures.typeOf(callee.decl) : analysis.typeOf(callee);
        if (type && db.blueprints.signatureOfSlot(type)) type = db.blueprints.signatureOfSlot(type);
        if (!type || db[type].kind != TypeKind::Function) return nullptr;
        for (TypeId parameter : db[type].parameters()) parameters.push_back(db.printer.show(parameter));
        return help(fmt::format("{}: {}", db.sources.text(callee.range), db.printer.show(type)), parameters,
                    bracket.commas, "");
    }

    const Decl& decl = db[callee.decl];
    for (DeclId member : decl.modifiers.isBlueprint ? db.blueprints.fieldsOf(callee.decl) : ArrayRef(decl.members))
        parameters.push_back(db[db[member].node].range ? signatureOf(db.sources, db.tree, db[member].node)
                                                       : db.printer.show(db.signatures.typeOf(member)));
    DeclId named = db.decls.memberNamed(callee.decl, bracket.label);
    size_t first = named ? db[named].index : size_t(hasImplicitArgument(analysis, callee.decl, bracket.callee));
    std::string label = kind == DeclKind::Function ? summaryOf(db, callee.decl)
                        : kind == DeclKind::Struct ? fmt::format("{} {{ {} }}", decl.name, llvm::join(parameters, ", "))
                                                   : fmt::format("{}({})", decl.name, llvm::join(parameters, ", "));
    return help(label, parameters, first + bracket.commas, documentationOf(analysis, callee.decl));
}

} // namespace

Answer signatureHelp(Request& request) {
    Analysis& analysis = request.analyses.of(request.path);
    uint32_t offset = analysis.offsetOf(request.path, request.position);
    if (offset == 0) return nullptr;
    std::vector<Token> tokens = tokensOf(analysis.db.sources[analysis.db.sources.fileAt(offset)], analysis.db.tree);
    SmallVector<OpenBracket> brackets = bracketsAround(tokens, offset);
    for (const OpenBracket& bracket : llvm::reverse(brackets)) {
        bool isNamed = !bracket.callee.empty() && isWord(bracket.callee.back().kind);
        const Mention* callee = isNamed ? analysis.mentionAt(bracket.callee.back().range.begin) : nullptr;
        if (callee && callee->range.begin == callee->origin.begin) break;
        // The `{` after a result type starts a block.
        bool isResult = bracket.callee.size() > 1 &&
                        llvm::is_contained({Tok::Arrow, Tok::CloseBrace}, bracket.callee.end()[-2].kind) &&
                        !bracket.callee.back().isFirstOnLine;
        json::Value found = callee && !isResult ? helpFor(analysis, *callee, bracket) : nullptr;
        if (!found.getAsNull() || bracket.kind >= Tok::OpenBrace) return found;
    }
    return nullptr;
}

} // namespace jade::lsp

#include "tools/repl/draft.h"

#include "frontend/base/text.h"
#include "frontend/syntax/parser.h"
#include "frontend/syntax/views.h"

namespace jade::driver::repl {
namespace {

/// Whether more text could mend it.
bool isAtEnd(const Diagnostic& error, const SourceFile& file) {
    StringRef marked = StringRef(file.text).substr(error.range().begin - file.firstOffset);
    switch (error.kind) {
    case Diag::Expected: return StringRef(error.message).ends_with(spelling(Tok::End));
    // A second label shows the declaration that it should have been closed before.
    case Diag::UnclosedBrace: return error.labels.size() == 1;
    case Diag::UnclosedString: return marked.starts_with(R"(""")");
    default: return error.kind == Diag::UnclosedComment;
    }
}

bool lacksDropMethod(ArrayRef<Token> tokens) {
    auto declares = [&](StringRef name) {
        return llvm::any_of(llvm::zip(tokens, tokens.drop_front()), [&](auto pair) {
            return std::get<0>(pair).kind == Tok::Def && std::get<1>(pair).text == name;
        });
    };
    for (ArrayRef<Token> rest = tokens; rest.size() > 4; rest = rest.drop_front())
        if (rest[0].kind == Tok::Refine && rest[1].text == "Drop" && !declares(rest[3].text)) return true;
    return false;
}

bool startsWithWord(StringRef line, StringRef word) {
    return line.consume_front(word) && (line.empty() || !(llvm::isAlnum(line[0]) || line[0] == '_'));
}

} // namespace

void Draft::addLine(StringRef line) {
    addInnerLine(line);
    examine();
}

void Draft::examine() {
    state_ = State::Complete;
    isEmpty_ = lacksDropMethod_ = isBrokenInside_ = false;
    partStarts_.clear();
    if (!isUtf8(text_) || text_.contains('\0')) return;

    Sources sources;
    FileId file = sources.add({.text = text_});
    SyntaxTree tree;
    Diagnostics diagnostics;
    ParsedFile parsed = Parser::parseInput(sources, file, tree, diagnostics);
    Diagnostics ignored;
    std::vector<Token> tokens = lex(sources[file], tree.strings(), ignored).tokens;
    isEmpty_ = tokens.size() == 1;

    if (diagnostics.errorCount() > 0) {
        if (llvm::all_of(diagnostics.sorted(), [&](auto* error) { return isAtEnd(*error, sources[file]); }))
            state_ = State::Unfinished;
        auto opens = [](const Token& token) {
            return token.kind == Tok::OpenParen || token.kind == Tok::OpenBracket || token.kind == Tok::OpenBrace;
        };
        isBrokenInside_ = llvm::any_of(tokens, [&](const Token& token) { return opens(token) && token.partner == 0; });
        return;
    }
    lacksDropMethod_ = lacksDropMethod(tokens);
    auto lastLine =
        llvm::find_if(llvm::reverse(tokens), [](auto& token) { return token.isFirstOnLine && token.kind != Tok::End; });
    if (lacksDropMethod_ || (lastLine != tokens.rend() && lastLine->kind == Tok::Pipe)) state_ = State::Open;

    ArrayRef<NodeId> statements = tree.as<ast::Block>(tree.as<ast::Function>(parsed.items.back()).body).statements;
    uint32_t previous = 0;
    for (NodeId item : ArrayRef(parsed.items).drop_back()) {
        uint32_t begin = tree[item].range.begin;
        auto isBetween = [&](NodeId other) { return SourceRange{previous, begin}.contains(tree[other].range.begin); };
        if (llvm::any_of(statements, isBetween)) partStarts_.push_back(begin - sources[file].firstOffset);
        previous = begin;
    }
}

bool Draft::goesOnWith(StringRef line) const {
    StringRef code = line.ltrim();
    bool isIndented = code.size() < line.size();
    if (isEmpty_) return false;
    if (isBrokenInside_ && (isIndented || code.empty() || StringRef(")]}").contains(code[0]))) return true;
    if (lacksDropMethod_ && (code.empty() || code.starts_with("//") || startsWithWord(code, "provide"))) return true;
    if (code.starts_with("//")) return isIndented;
    return llvm::any_of(std::array{".", ":>", "&", "|"}, [&](StringRef start) { return code.starts_with(start); }) ||
           startsWithWord(code, "else") || startsWithWord(code, "catch");
}

std::vector<std::string> Draft::parts() const {
    if (isEmpty_) return {};
    std::vector<std::string> parts;
    parts.reserve(partStarts_.size() + 1);
    size_t from = 0;
    for (size_t start : partStarts_) parts.push_back(StringRef(text_).slice(std::exchange(from, start), start).str());
    parts.push_back(text_.substr(from));
    return parts;
}

} // namespace jade::driver::repl

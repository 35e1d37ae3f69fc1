#include "frontend/syntax/lone_file.h"

#include "frontend/syntax/parser.h"

#include <llvm/Support/ConvertUTF.h>

namespace jade {

LoneFile::LoneFile(SourceFile source) {
    bool isText = checkEncoding(source, diagnostics);
    if (!isText) source.text.clear();
    syntax = Parser::parse(sources, sources.add(std::move(source)), tree, diagnostics);
}

std::vector<Token> tokensOf(const SourceFile& file, SyntaxTree& tree) {
    Diagnostics known;
    return lex(file, tree.strings(), known).tokens;
}

bool checkEncoding(const SourceFile& file, Diagnostics& diagnostics) {
    StringRef text = file.text;
    const llvm::UTF8* cursor = text.bytes_begin();
    if (llvm::isASCII(text)) cursor = text.bytes_end();
    llvm::isLegalUTF8String(&cursor, text.bytes_end());
    size_t offset = std::min<size_t>(cursor - text.bytes_begin(), text.find('\0'));
    if (offset == text.size()) return true;
    bool isUtf16 = text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
    std::string cause = isUtf16 ? "it is UTF-16"
                                : fmt::format("line {} holds the byte 0x{:02X}",
                                              text.take_front(offset).count('\n') + 1, text.bytes_begin()[offset]);
    diagnostics.report(Diag::NotUtf8, {}, file.path, cause);
    return false;
}

} // namespace jade

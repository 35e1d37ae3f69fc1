#pragma once

#include "frontend/syntax/lexer.h"
#include "frontend/syntax/tree.h"

namespace jade {

/// The syntax of one file, apart from any program.
struct LoneFile {
    explicit LoneFile(SourceFile source);

    const SourceFile& file() const { return sources[FileId(0)]; }
    bool isSound() const { return diagnostics.errorCount() == 0; }

    Sources sources;
    SyntaxTree tree;
    Diagnostics diagnostics;
    ParsedFile syntax;
};

/// The tokens of a file whose errors are known already. Their texts live as long as the tree.
std::vector<Token> tokensOf(const SourceFile& file, SyntaxTree& tree);

/// Reports a file that is not UTF-8 without NUL bytes, and gives false.
bool checkEncoding(const SourceFile& file, Diagnostics& diagnostics);

} // namespace jade

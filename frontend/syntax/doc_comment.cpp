#include "frontend/syntax/doc_comment.h"

#include <llvm/ADT/StringExtras.h>

namespace jade {

std::string docComment(const Sources& sources, uint32_t offset) {
    if (offset == 0) return "";
    SourcePosition position = sources.position(offset);
    const SourceFile& file = sources[position.file];
    // The comment belongs to the first declaration of its line.
    StringRef before = StringRef(file.text).slice(file.lineStarts[position.line - 1], offset - file.firstOffset);
    if (!before.trim(" \t|").empty()) return "";

    SmallVector<StringRef> lines;
    for (uint32_t number = position.line - 1; number > 0; --number) {
        StringRef line = sources.line(position.file, number).trim();
        if (!line.consume_front("///") || line.starts_with("/")) break;
        line.consume_front(" ");
        lines.push_back(line);
    }
    return llvm::join(llvm::reverse(lines), "\n");
}

} // namespace jade

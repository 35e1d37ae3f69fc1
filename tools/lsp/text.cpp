#include "tools/lsp/text.h"

namespace jade::lsp {
namespace {

/// How many UTF-16 units begin with this byte.
int unitsOf(char byte) { return (byte & 0xC0) == 0x80 ? 0 : (byte & 0xF8) == 0xF0 ? 2 : 1; }

} // namespace

Lines::Lines(std::string text) : text_(std::move(text)) {
    for (size_t offset = 0; offset < text_.size(); ++offset)
        if (text_[offset] == '\n' || (text_[offset] == '\r' && text_[offset + 1] != '\n'))
            starts_.push_back(offset + 1);
}

Position Lines::positionOf(size_t offset) const {
    Position position(llvm::upper_bound(starts_, offset) - starts_.begin() - 1);
    for (char byte : StringRef(text_).slice(starts_[position.line], offset)) position.character += unitsOf(byte);
    return position;
}

size_t Lines::offsetOf(Position position) const {
    if (position.line < 0) return 0;
    if (position.line >= std::ssize(starts_)) return text_.size();
    size_t offset = starts_[position.line];
    for (int units = 0; offset < text_.size() && text_[offset] != '\n' && text_[offset] != '\r'; ++offset) {
        units += unitsOf(text_[offset]);
        if (units > position.character) break;
    }
    return offset;
}

const json::Value& at(const json::Value& value, ArrayRef<StringRef> keys) {
    static const json::Value null = nullptr;
    const json::Value* part = &value;
    for (StringRef key : keys) part = part && part->getAsObject() ? part->getAsObject()->get(key) : nullptr;
    return part ? *part : null;
}

} // namespace jade::lsp

#pragma once

#include "frontend/base/source.h"
#include "frontend/base/text.h"

#include <llvm/Support/LSP/Protocol.h>

namespace jade::lsp {

namespace json = llvm::json;
using llvm::lsp::Position;
using llvm::lsp::Range;

/// Converts between offsets and the protocol's positions, which count UTF-16 units and end a line at a lone CR too.
class Lines {
public:
    explicit Lines(std::string text);

    const std::string& text() const { return text_; }
    Position positionOf(size_t offset) const;
    /// A position past the end of its line means that end.
    size_t offsetOf(Position position) const;

    /// The same for offsets as the compiler counts them, after a byte order mark.
    Range rangeInSource(size_t begin, size_t end) const {
        return {positionOf(mark() + begin), positionOf(mark() + end)};
    }
    size_t offsetInSource(Position position) const { return std::max(offsetOf(position), mark()) - mark(); }
    size_t mark() const { return text_.starts_with(ByteOrderMark) ? ByteOrderMark.size() : 0; }

private:
    std::string text_;
    std::vector<size_t> starts_{0};
};

/// What is at the end of a path of keys; null if there is nothing.
const json::Value& at(const json::Value& value, ArrayRef<StringRef> keys);

template <typename Type> std::optional<Type> decode(const json::Value& value) {
    Type decoded;
    json::Path::Root root;
    return fromJSON(value, decoded, root) ? std::optional(decoded) : std::nullopt;
}

} // namespace jade::lsp

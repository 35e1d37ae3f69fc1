#pragma once

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <string>

template <> struct fmt::formatter<llvm::StringRef> : fmt::formatter<std::string_view> {};

namespace jade {

/// Shows each item and puts the separator between them.
template <typename Range, typename Show> std::string joined(const Range& items, llvm::StringRef separator, Show show) {
    std::string text;
    llvm::StringRef before;
    for (const auto& item : items) {
        text += before;
        text += show(item);
        before = separator;
    }
    return text;
}

/// "1 argument", "2 arguments".
inline std::string counted(size_t count, llvm::StringRef noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

} // namespace jade

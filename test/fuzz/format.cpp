// Any text that parses keeps its tree and its comments when it is formatted, and then stays as it is.

#include "frontend/format/format.h"
#include "test/fuzz/finding.h"

namespace jade::fuzz {
namespace {

void formatTwice(const std::string& text) {
    LoneFile original({"main.jdl", "main.jdl", text});
    if (!original.isSound()) return;
    // The formatter compares the trees and the comments itself.
    auto once = formatted(original);
    if (!once) found(once.error());
    LoneFile result({"main.jdl", "main.jdl", *once});
    if (auto twice = formatted(result); twice != once)
        found(fmt::format("formatting again changes\n{}\ninto\n{}", *once, twice ? *twice : twice.error()));
}

} // namespace
} // namespace jade::fuzz

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) { // NOLINT(readability-identifier-naming)
    jade::fuzz::formatTwice({data, size});
    return 0;
}

#include "tools/jadec/explain.h"

#include <llvm/Support/raw_ostream.h>

namespace jade::driver {
namespace {

/// Markdown, with a heading `## CODE title` for each code.
constexpr StringRef Text =
#include "explanations.inc"
    ;

/// `422` and `e422` are `E0422`. Empty if it is no code at all.
std::string normalised(StringRef written) {
    written = written.trim("[]");
    char letter = written.empty() || llvm::isDigit(written[0]) ? 'E' : llvm::toUpper(written[0]);
    unsigned number = 0;
    return written.drop_while(llvm::isAlpha).getAsInteger(10, number) || written.find_if(llvm::isDigit) > 1
               ? ""
               : fmt::format("{}{:04}", letter, number);
}

/// Code is indented, in place of its fences.
std::string forTerminal(const Explanation& explanation) {
    std::string text = fmt::format("{}: {}\n\n", explanation.code, explanation.title);
    size_t fences = 0;
    for (StringRef line : llvm::split(explanation.text, '\n')) {
        if (!line.starts_with("```"))
            text += fmt::format("{}{}\n", fences % 2 == 1 && !line.empty() ? "    " : "", line);
        else if (fences++ == 0)
            text += "For example:\n\n";
    }
    return text;
}

} // namespace

std::vector<Explanation> explanations() {
    std::vector<Explanation> all;
    for (StringRef section : llvm::split(Text.drop_front(std::strlen("## ")), "\n## ")) {
        auto [heading, text] = section.split('\n');
        all.push_back({heading.split(' ').first, heading.split(' ').second, text.trim()});
    }
    return all;
}

int explain(const Options& options) {
    bool listsAll = options.path == Options().path;
    std::string wanted = normalised(options.path);
    for (const Explanation& explanation : explanations()) {
        if (listsAll) llvm::outs() << explanation.code << "  " << explanation.title << "\n";
        if (explanation.code != wanted) continue;
        llvm::outs() << forTerminal(explanation);
        return Success;
    }
    if (listsAll) return Success;
    return complain(options, WrongCall,
                    fmt::format("no diagnostic has the code `{}`; `jadec explain` lists them all", options.path));
}

} // namespace jade::driver

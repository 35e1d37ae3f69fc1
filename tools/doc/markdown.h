#pragma once

#include "frontend/base/id.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <string>

namespace jade::driver::doc {

std::string escaped(StringRef text);

/// A doc comment, made safe for a page: raw HTML is text, and nothing in it runs or is loaded.
struct Prose {
    /// `urlOf` gives the page for a piece of inline code, or nothing.
    static Prose from(StringRef markdown, llvm::function_ref<std::string(StringRef)> urlOf);

    std::string html;
    /// Its first paragraph.
    std::string summaryHtml, summaryText;
};

} // namespace jade::driver::doc

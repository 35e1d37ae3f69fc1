// Writes types and functions as users do, for messages and tools.
//
// The text is for people only: it cuts large types short, and two different types can look the same. Code that needs a
// fact about a type asks for that fact, and code that needs an identity uses `StableNames`.
#pragma once

#include "frontend/db/decl.h"

#include <string>

namespace jade {

class TypePrinter {
public:
    explicit TypePrinter(CompilerDB& db) : db_(db) {}

    /// `[i64]`, `(str) ->{Console} bool`.
    std::string show(TypeId type) const;
    /// `List[i64].push`, `main`, `app::store::open`.
    std::string show(const Instance& instance);

private:
    CompilerDB& db_;
};

} // namespace jade

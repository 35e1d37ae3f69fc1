// Joins the fragments of a debug program into one object.
#pragma once

#include "codegen/llvm/fragments/fragment.h"
#include "codegen/llvm/target.h"

namespace jade::native {

/// The fragments that a program's entry reaches. Their order follows from their content alone, so the joined object is
/// the same wherever each of them has come from.
struct Reached {
    /// The entry comes first.
    std::vector<Fragment> fragments;
    /// For one fragment after the other, the position of each of its needs.
    std::vector<uint32_t> needs;

    /// Absent if `find` lacks one of them.
    static std::optional<Reached> from(Hash entry, llvm::function_ref<std::optional<Fragment>(Hash)> find);
};

/// The object also has the table of types and the rt::ProgramInfo. It exports what the program's own functions use.
std::string join(const Reached& reached, const CodeOptions& options);

} // namespace jade::native

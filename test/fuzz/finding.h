#pragma once

#include <llvm/Support/raw_ostream.h>

namespace jade::fuzz {

/// libFuzzer saves the input on which the process aborts.
[[noreturn]] inline void found(const std::string& what) {
    llvm::errs() << "finding: " << what << "\n";
    std::abort();
}

} // namespace jade::fuzz

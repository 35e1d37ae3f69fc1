// What the refinements of an `extern def` say about its C function. The back ends and the linker read this.
#pragma once

#include "frontend/base/id.h"

namespace jade {

/// Where the code of an `extern def` is, and how it is called.
struct Linkage {
    static constexpr uint64_t AllFixed = UINT64_MAX;

    struct Library {
        StringRef name;
        /// The system package that has the library, for messages. May be empty.
        StringRef package;
    };

    SmallVector<Library, 1> libraries;
    StringRef symbol;
    /// For a variadic function, the number of parameters before its `...`.
    uint64_t fixedParameters = AllFixed;
    bool isBlocking = false;
};

} // namespace jade

// Two random numbers by which the library tells its own handlers and handles from values that were made up.
//
// The checker keeps programs from building such values. These numbers are the second line: a root handler or a handle
// that a program gets hold of through a fault in the checker lacks them, and traps when it is used.
#pragma once

#include <cstdint>

namespace jade::rt {

/// Neither is ever 0, and neither follows from `JADE_SEED`.
struct Keys {
    /// Held by the root handlers of files, the network, processes, the environment and the console.
    uint64_t root;
    /// Held by what the library makes in any context: open files and sockets, contexts, and its own right to call C.
    uint64_t seal;

    static Keys random();
};

} // namespace jade::rt

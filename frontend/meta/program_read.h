// What the result of meta code depends on. The build cache goes by this to tell which code an edit can have changed.
#pragma once

#include <cstdint>

namespace jade {

/// How much of the program an answer to meta code depends on, beyond the things that were asked about.
enum class ProgramRead : uint8_t {
    None,
    /// The manifests, the kind of entry, and the signatures of provides. The build cache has hashes of these.
    Setup,
    /// Any declaration.
    Anything,
};

} // namespace jade

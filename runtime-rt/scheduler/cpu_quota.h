#pragma once

// The CPU quota of the process's cgroups, which is how a container is usually limited. With more workers than that
// allows, the kernel would stop them all for a part of every period.

#include <cstddef>
#include <optional>
#include <string_view>

namespace jade::rt {

/// The tightest quota of this process's cgroups and of those above them, in version 1 or 2, rounded up to whole cores.
/// `root` comes before every path; it is empty except in tests.
std::optional<size_t> coresByQuota(std::string_view root);

} // namespace jade::rt

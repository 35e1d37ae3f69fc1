#pragma once

#include <algorithm>
#include <cstddef>
#include <sys/resource.h>

namespace jade::rt {

/// What `ulimit -v` allows; without that, more than any machine has.
inline size_t addressSpace() {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    return limit.rlim_cur;
}

/// A stack costs no memory until it is used, but all of it counts against that limit. This leaves most for the heap.
inline size_t affordableStack(size_t wanted) {
    constexpr size_t Smallest = size_t{32} << 20;
    constexpr size_t Share = 16;
    return std::min(wanted, std::max(Smallest, addressSpace() / Share / Smallest * Smallest));
}

} // namespace jade::rt

#pragma once

#include "frontend/base/id.h"

#include <array>
#include <string>

namespace jade::native {

struct Target {
    StringRef triple;
    /// What every machine of this target can run.
    StringRef baselineCpu;
    StringRef features;
    StringRef abi;
    /// Debian's name, as in `libc6-dev-arm64-cross`.
    StringRef debianName;
};

inline constexpr std::array<Target, 3> Targets{{
    {"x86_64-linux-gnu", "x86-64", "", "", "amd64"},
    {"aarch64-linux-gnu", "generic", "+neon", "", "arm64"},
    {"riscv64-linux-gnu", "generic-rv64", "+m,+a,+f,+d,+c", "lp64d", "riscv64"},
}};

constexpr const Target& hostTarget() {
#if defined(__x86_64__)
    return Targets[0];
#elif defined(__aarch64__)
    return Targets[1];
#else
    return Targets[2];
#endif
}

struct CodeOptions {
    const Target* target = &hostTarget();
    /// Empty for the baseline; `native` for this machine's.
    std::string cpu;
    /// The code will be loaded into the compiler's process.
    bool isForJit = false;
};

} // namespace jade::native

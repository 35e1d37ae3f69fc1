// Starts another program. `posix_spawn` cannot give the child another limit on descriptors, so this uses `vfork`.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <sys/resource.h>

namespace jade::rt {

struct ChildSetup {
    /// In `streams`: the child has the stream of this process, or /dev/null.
    static constexpr int InheritedStream = -1;
    static constexpr int NullStream = -2;

    /// Each list ends in a null pointer. The first argument names the program.
    char* const* arguments = nullptr;
    char* const* variables = nullptr;
    /// Empty for the folder of this process.
    const char* folder = "";
    /// The descriptors that become its standard input, output and error.
    std::array<int, 3> streams{};
    std::optional<rlimit> descriptorLimit;
};

/// Gives the child's id once it runs the program, or minus an errno. A name without a `/` is sought in `PATH`.
int64_t spawnChild(const ChildSetup& setup);

} // namespace jade::rt

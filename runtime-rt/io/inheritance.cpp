// Repairs the state that this process has inherited.

#include "runtime-rt/io/inheritance.h"

#include <csignal>
#include <fcntl.h>
#include <unistd.h>

namespace jade::rt {

void repairInheritedState() {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
        // `open` takes the lowest free number. Without /dev, a descriptor that allows nothing keeps the number taken.
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) open("/", O_PATH);
    }
    std::signal(SIGCHLD, SIG_DFL);
}

std::optional<rlimit> raiseDescriptorLimit() {
    rlimit inherited{};
    if (getrlimit(RLIMIT_NOFILE, &inherited) != 0) return std::nullopt;
    rlimit raised{inherited.rlim_max, inherited.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? std::optional(inherited) : std::nullopt;
}

} // namespace jade::rt

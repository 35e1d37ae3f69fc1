// What a process inherits from its parent besides its arguments: descriptors, signal actions and limits.
#pragma once

#include <optional>
#include <sys/resource.h>

namespace jade::rt {

/// Comes before anything is opened. It leads each closed standard stream to /dev/null, so that no file gets its number
/// and with that the program's output. It also stops ignoring SIGCHLD, with which no child could be waited for.
void repairInheritedState();

/// Raises the soft limit on descriptors to the hard one. The usual 1024 is for the sake of `select`, which the runtime
/// does not use. Gives the limit as it was, for children, which may use `select`.
std::optional<rlimit> raiseDescriptorLimit();

} // namespace jade::rt

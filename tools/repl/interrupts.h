// Ctrl-C in the REPL, which is read from a descriptor like any other input.
#pragma once

#include "tools/system/descriptors.h"

namespace jade::driver::repl {

class Interrupts {
public:
    enum class Event : unsigned char { Ready, Interrupted, TimedOut };
    static constexpr int Forever = -1;

    Interrupts();

    /// Waits until the descriptor can be read, Ctrl-C is pressed, or the time is up.
    Event await(int descriptor, int milliseconds = Forever) const;

private:
    Descriptor signals_;
};

} // namespace jade::driver::repl

// The watcher's end of `runtime-rt/io/listener_keeper.h`: it holds the TCP listeners of the running program, and passes
// them on to the next one.
#pragma once

#include "tools/system/descriptors.h"

#include <cstdint>
#include <sys/socket.h>
#include <utility>
#include <vector>

namespace jade::driver {

class KeptListeners {
public:
    /// Makes the connection to the program that is built next, and gives that program's end. It is invalid on failure.
    Descriptor connectNextProgram();
    /// Moves that connection out of the way of a further build, or back.
    void swapNextWithSpare() { std::swap(nextConnection_, spareConnection_); }
    /// That program starts now.
    void programStarts() { connection_ = std::move(nextConnection_); }
    /// From now on, what the program closes is kept for its successor.
    void programIsBeingReplaced() { isReplacing_ = true; }
    void programHasEnded();

    /// It can be read when there is reason to call `answerRequests`.
    int descriptor() const { return connection_.number(); }
    void answerRequests();

    bool isEmpty() const { return listeners_.empty(); }
    bool hasUnclaimed() const;
    /// Closes the listeners of an earlier program that the running one has not asked for.
    void closeUnclaimed();
    /// For when no program is going to take them over.
    void closeAll() { listeners_.clear(); }

private:
    struct Listener {
        Descriptor socket;
        /// They differ if the program has left the port to the system.
        sockaddr_storage requested{}, bound{};
        /// The running program has asked for it.
        bool isClaimed = true;
    };

    int64_t open(const sockaddr_storage& address);
    void close(const sockaddr_storage& bound);

    Descriptor connection_, nextConnection_, spareConnection_;
    std::vector<Listener> listeners_;
    bool isReplacing_ = false;
};

} // namespace jade::driver

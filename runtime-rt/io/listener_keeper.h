// Listening sockets that outlive their program.
//
// Under `jadec run --watch`, the watcher is the *keeper*: it opens each TCP listener for the program, and holds on to
// it while one program gives way to the next. Connections then wait in the socket's queue, and none is refused.
// This file has the messages between the two, and the program's end.
#pragma once

#include "runtime-rt/threads.h"

#include <cstdint>
#include <sys/socket.h>

namespace jade::rt {

/// The variable in which a program finds the descriptor of its connection to the keeper. The program
/// removes it at once.
constexpr const char* KeeperVariable = "JADE_LISTENER_KEEPER";

/// The keeper answers each request with 0 or an errno, as an `int`. A new listener comes with the 0.
struct KeeperRequest {
    enum class Kind : uint8_t { Open, Close };

    Kind kind = Kind::Open;
    /// For Open, the address that the program has asked for. For Close, the one that the socket is bound to.
    sockaddr_storage address{};
};

/// Opens a stream socket, of any family, that listens on an address. Gives its descriptor, or minus an errno.
int64_t openListener(const sockaddr* address, socklen_t size);

/// The keeper's answer. `listener` is a descriptor, minus an errno, or 0 for a plain acknowledgement.
void answerKeeperRequest(int connection, int64_t listener);

/// The program's connection to its keeper, if it has one.
class ListenerKeeper {
public:
    /// Takes over the inherited descriptor, which child processes then do not get.
    void connect(int connection);
    bool isConnected() const { return connection_ >= 0; }

    /// As `openListener`, but the socket may be one that the previous program had.
    int64_t open(const sockaddr* address, socklen_t size);
    /// Has the keeper let go of a listener that the program is about to close.
    void close(int listener);

private:
    int64_t ask(const KeeperRequest& request);

    int connection_ = -1;
    /// Held from a request to its answer.
    Mutex asking_;
};

} // namespace jade::rt

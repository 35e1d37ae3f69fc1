// Work in a forked copy of this process.
//
// A CompilerDB remembers every answer and cannot take one back, and a check cannot be stopped halfway. So work that may
// have to be abandoned runs in a child process, which starts with all that the parent knows and leaves no trace in it.
#pragma once

#include "tools/system/descriptors.h"

#include <expected>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <optional>
#include <string>
#include <sys/types.h>

namespace jade::driver {

/// A forked process, and a socket to it. The child is killed when this object or the thread that started it ends.
class ChildProcess {
public:
    /// The child calls `work` with its end of the socket, and exits with the result.
    static std::expected<ChildProcess, std::string> start(llvm::function_ref<int(int socket)> work);
    ChildProcess(ChildProcess&& other) noexcept : id_(std::exchange(other.id_, 0)), socket_(std::move(other.socket_)) {}
    ChildProcess& operator=(ChildProcess&&) = delete;
    ~ChildProcess();

    int socket() const { return socket_.number(); }
    void closeSocket() { socket_ = Descriptor(); }
    pid_t id() const { return id_; }
    void kill() const;
    /// Waits for the child's end, and gives its status as `waitpid` does.
    int wait();
    /// The same status, if the child has ended already.
    std::optional<int> tryWait();

private:
    ChildProcess(pid_t id, Descriptor socket) : id_(id), socket_(std::move(socket)) {}

    /// 0 once the child has been waited for, since the system may then give its id to another process.
    pid_t id_;
    Descriptor socket_;
};

} // namespace jade::driver

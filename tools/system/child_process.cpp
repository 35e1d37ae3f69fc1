#include "tools/system/child_process.h"

#include <array>
#include <csignal>
#include <llvm/Support/Errno.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace jade::driver {

std::expected<ChildProcess, std::string> ChildProcess::start(llvm::function_ref<int(int socket)> work) {
    std::array ends{-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        return std::unexpected(llvm::sys::StrError());
    Descriptor parentEnd(ends[0]);
    Descriptor childEnd(ends[1]);

    pid_t id = fork();
    if (id < 0) return std::unexpected(llvm::sys::StrError());
    if (id > 0) return ChildProcess(id, std::move(parentEnd));

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    parentEnd = Descriptor();
    _exit(work(childEnd.number()));
}

ChildProcess::~ChildProcess() {
    kill();
    wait();
}

void ChildProcess::kill() const {
    if (id_ != 0) ::kill(id_, SIGKILL);
}

int ChildProcess::wait() {
    int status = 0;
    if (id_ != 0) llvm::sys::RetryAfterSignal(-1, ::waitpid, std::exchange(id_, 0), &status, 0);
    return status;
}

std::optional<int> ChildProcess::tryWait() {
    int status = 0;
    if (id_ == 0 || waitpid(id_, &status, WNOHANG) <= 0) return std::nullopt;
    id_ = 0;
    return status;
}

} // namespace jade::driver

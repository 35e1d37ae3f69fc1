#include "tools/driver/trial.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/raw_ostream.h>
#include <sys/wait.h>

namespace jade::driver {

TrialResult Trial::run(llvm::function_ref<TrialResult()> work) {
    std::unique_lock guard(lock_);
    if (isAborted_) return {};
    auto child = ChildProcess::start([&](int socket) {
        TrialResult result = work();
        (llvm::raw_fd_ostream(socket, false) << result.text).flush();
        return result.isSound ? EXIT_SUCCESS : EXIT_FAILURE;
    });
    if (!child) return {false, "error: cannot check the input: " + child.error() + "\n"};
    running_ = &*child;
    guard.unlock();

    llvm::SmallString<0> text;
    llvm::consumeError(llvm::sys::fs::readNativeFileToEOF(child->socket(), text));

    guard.lock();
    running_ = nullptr;
    int status = child->wait();
    if (isAborted_) return {};
    return {status == 0, text.str().str(), WIFSIGNALED(status) ? WTERMSIG(status) : 0};
}

void Trial::abort() {
    std::scoped_lock guard(lock_);
    isAborted_ = true;
    if (running_) running_->kill();
}

void Trial::allow() {
    std::scoped_lock guard(lock_);
    isAborted_ = false;
}

} // namespace jade::driver

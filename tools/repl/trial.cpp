#include "tools/repl/trial.h"

#include "tools/driver/compilation.h"
#include "tools/repl/system.h"

#include <csignal>
#include <llvm/Support/Errno.h>
#include <llvm/Support/FileSystem.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace jade::driver::repl {

Verdict Trial::run(llvm::function_ref<Verdict()> work) {
    Pipe pipe = Pipe::open();
    std::unique_lock guard(lock_);
    if (isAborted_) return {};
    pid_t process = pipe.readingEnd.number() < 0 ? -1 : fork();
    if (process < 0) return {false, "error: cannot check the input: " + llvm::errnoAsErrorCode().message() + "\n"};
    if (process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        Verdict verdict = work();
        (llvm::raw_fd_ostream(pipe.writingEnd.number(), false) << verdict.text).flush();
        _exit(verdict.isSound ? Success : ProgramError);
    }
    process_ = process;
    guard.unlock();

    pipe.writingEnd = Descriptor();
    llvm::SmallString<0> text;
    llvm::consumeError(llvm::sys::fs::readNativeFileToEOF(pipe.readingEnd.number(), text));
    // Once it has been waited for, its number may become another process's.
    guard.lock();
    process_ = 0;
    int status = 0;
    llvm::sys::RetryAfterSignal(-1, ::waitpid, process, &status, 0);
    if (isAborted_) return {};
    if (WIFSIGNALED(status)) reportFault(strsignal(WTERMSIG(status)));
    return {status == 0, text.str().str()};
}

void Trial::abort() {
    std::scoped_lock guard(lock_);
    isAborted_ = true;
    if (process_ != 0) kill(process_, SIGKILL);
}

void Trial::allow() {
    std::scoped_lock guard(lock_);
    isAborted_ = false;
}

} // namespace jade::driver::repl

#include "tools/lsp/worker.h"

#include "tools/lsp/features.h"

#include <csignal>
#include <llvm/Support/Errno.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace jade::lsp {
namespace {

[[noreturn]] void work(const Workspace& workspace, int socket) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    Channel channel(socket, dup(socket));
    Analyses analyses(workspace);
    while (auto message = channel.receive()) {
        Request request(analyses, at(*message, {"params"}));
        Answer answer = featureFor(*at(*message, {"method"}).getAsString())->answer(request);
        if (answer)
            channel.reply(0, std::move(*answer));
        else
            channel.refuse(0, llvm::lsp::ErrorCode::RequestFailed, answer.error());
    }
    _exit(0);
}

} // namespace

std::expected<std::unique_ptr<Worker>, std::string> Worker::start(const Workspace& workspace) {
    auto failure = [] { return std::unexpected("cannot start an analysis: " + llvm::sys::StrError()); };
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return failure();
    pid_t process = fork();
    close(ends[process == 0 ? 0 : 1]);
    if (process == 0) work(workspace, ends[1]);
    if (process > 0) return std::make_unique<Worker>(process, ends[0]);
    auto error = failure();
    close(ends[0]);
    return error;
}

Worker::Worker(pid_t process, int socket) : process_(process), channel_(socket, dup(socket)) {}

Worker::~Worker() {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
}

} // namespace jade::lsp

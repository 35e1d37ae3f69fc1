#include "tools/lsp/worker.h"

#include "tools/lsp/features.h"

#include <unistd.h>

namespace jade::lsp {
namespace {

int work(const Workspace& workspace, int socket) {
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
    return 0;
}

} // namespace

std::expected<std::unique_ptr<Worker>, std::string> Worker::start(const Workspace& workspace) {
    auto process = driver::ChildProcess::start([&](int socket) { return work(workspace, socket); });
    if (!process) return std::unexpected("cannot start an analysis: " + process.error());
    return std::make_unique<Worker>(std::move(*process));
}

Worker::Worker(driver::ChildProcess process)
    : process_(std::move(process)), channel_(dup(process_.socket()), dup(process_.socket())) {}

} // namespace jade::lsp

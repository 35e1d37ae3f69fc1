// The process in which the language server's analyses run.
#pragma once

#include "tools/lsp/channel.h"
#include "tools/lsp/workspace.h"
#include "tools/system/child_process.h"

namespace jade::lsp {

/// A child process that answers requests about one state of the open files.
///
/// All checking happens there. So a stale analysis can be stopped at any point, its memory goes with it, and neither a
/// fault of the compiler nor endless meta code can end the server.
class Worker {
public:
    static std::expected<std::unique_ptr<Worker>, std::string> start(const Workspace& workspace);
    explicit Worker(driver::ChildProcess process);

    /// Does not wait for the end of the process, as the destructor does.
    void kill() const { process_.kill(); }
    Channel& channel() { return channel_; }

private:
    driver::ChildProcess process_;
    Channel channel_;
};

} // namespace jade::lsp

#pragma once

#include "tools/lsp/text.h"

#include <expected>
#include <llvm/Support/LSP/Transport.h>

namespace jade::lsp {

/// JSON-RPC messages over a pair of file descriptors, which it closes. It reads no further than it must, so `poll`
/// tells whether a message waits.
class Channel {
public:
    Channel(int input, int output);
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    ~Channel();

    int descriptor() const { return fileno(input_); }
    bool hasEnded() const { return std::feof(input_) != 0 || std::ferror(input_) != 0 || output_.has_error(); }
    /// Waits for the next message. An error says why it could not be read.
    std::expected<json::Value, std::string> receive();
    void notify(StringRef method, json::Value params) { transport_.notify(method, std::move(params)); }
    void reply(json::Value id, json::Value result) { transport_.reply(std::move(id), std::move(result)); }
    void refuse(json::Value id, llvm::lsp::ErrorCode code, StringRef message);

private:
    std::FILE* input_;
    llvm::raw_fd_ostream output_;
    llvm::lsp::JSONTransport transport_;
};

} // namespace jade::lsp

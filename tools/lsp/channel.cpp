#include "tools/lsp/channel.h"

namespace jade::lsp {

Channel::Channel(int input, int output)
    : input_(fdopen(input, "rb")), output_(output, true), transport_(input_, output_) {
    std::setvbuf(input_, nullptr, _IONBF, 0);
}

Channel::~Channel() {
    std::fclose(input_);
    // That the other side has gone is no fault.
    output_.flush();
    output_.clear_error();
}

std::expected<json::Value, std::string> Channel::receive() {
    std::string text;
    if (llvm::failed(llvm::lsp::JSONTransportInputOverFile(input_).readMessage(text)))
        return std::unexpected("the message has no valid header, or is cut short");
    // The parser insists on UTF-8, but a client sends what is in its buffer.
    auto message = json::parse(validText(text));
    if (!message) return std::unexpected(llvm::toString(message.takeError()));
    return std::move(*message);
}

void Channel::refuse(json::Value id, llvm::lsp::ErrorCode code, StringRef message) {
    transport_.reply(std::move(id), llvm::make_error<llvm::lsp::LSPError>(validText(message), code));
}

} // namespace jade::lsp

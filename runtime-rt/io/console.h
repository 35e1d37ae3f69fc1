#pragma once

#include "runtime-rt/buffer.h"
#include "runtime-rt/threads.h"

#include <optional>
#include <string_view>

namespace jade::rt {

/// The three standard streams. Output is buffered: by lines on a terminal, else until the buffer is full.
class Console {
public:
    Console();

    void write(std::string_view text);
    /// Flushes the output first, so that the two streams keep their order.
    void writeError(std::string_view text);

    void flush();

    /// The length of the next line with its line break, and 0 at the end. If it fits, it is copied and consumed.
    /// Absent until `readMore` has brought a whole one.
    std::optional<size_t> takeLine(std::span<char> out);
    /// Likewise, but the line stays for the next reader.
    std::optional<size_t> peekLine(std::span<char> out);
    void readMore(bool mayBlock);

private:
    void flushLocked();
    size_t lineLength();

    Mutex outputLock_;
    Buffer<char> output_;
    bool isTerminal_;

    Mutex inputLock_;
    Buffer<char> input_;
    size_t inputStart_ = 0;
    /// This many bytes from the start hold no line break.
    size_t searched_ = 0;
    bool isAtFirstLine_ = true;
    bool isAtEnd_ = false;
};

} // namespace jade::rt

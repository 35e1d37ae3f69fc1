#pragma once

#include "runtime-rt/buffer.h"

#include <string_view>

namespace jade::rt {

/// The three standard streams. Output is buffered: by lines on a terminal, else until the buffer is full.
class Console {
public:
    Console();

    void write(std::string_view text);
    /// Flushes the output first, so that the two streams keep their order.
    void writeError(std::string_view text);
    [[gnu::format(printf, 2, 3)]] void printError(const char* format, ...);
    void flush();

    /// Waits for a whole line, or for the end of the input. Gives its length with the line break.
    size_t awaitLine();
    void takeInput(char* out, size_t count);

private:
    Buffer<char> output_;
    Buffer<char> input_;
    size_t inputStart_ = 0;
    bool isTerminal_;
};

} // namespace jade::rt

#pragma once

#include "runtime-rt/io/output_stream.h"

#include <optional>
#include <string_view>

namespace jade::rt {

/// The three standard streams. Output is buffered: by lines on a terminal, else until the buffer is full.
class Console {
public:
    Console();

    /// Before a second task starts. From then on, a reader that stalls parks only the tasks that write to it.
    void stopBlocking(Worker& waker);

    /// These two give 0, or `Interrupted` if they have taken none of the text. Without a task, they take it at once.
    int64_t write(std::string_view text, Task* task = nullptr);
    /// What is in the buffer of the output goes first, so that the two streams keep their order.
    int64_t writeError(std::string_view text, Task* task = nullptr);

    /// These three empty the buffer of the output. The first does not wait for the reader, the second parks the task,
    /// and the third blocks the thread.
    void startFlush();
    int64_t awaitFlush(Task* task);
    void flush();

    /// The length of the next line with its line break, and 0 at the end. If it fits, it is copied and consumed.
    /// Absent until `readMore` has brought a whole one.
    std::optional<size_t> takeLine(std::span<char> out);
    /// Likewise, but the line stays for the next reader.
    std::optional<size_t> peekLine(std::span<char> out);
    /// Consumes the bytes that have come, as many as fit, and gives 0 at the end. Absent until there are some.
    std::optional<size_t> takeBytes(std::span<char> out);
    /// The same, but it has nothing to give before the input has ended.
    std::optional<size_t> takeBytesAtEnd(std::span<char> out);
    void readMore(bool mayBlock);

private:
    size_t lineLength();

    OutputStream output_;
    OutputStream errors_;
    bool isTerminal_;
    /// Both lead to one reader, so all goes through `output_`, which keeps the order.
    bool isOneStream_ = false;

    Mutex inputLock_;
    Buffer<char> input_;
    size_t inputStart_ = 0;
    /// This many bytes from the start hold no line break.
    size_t searched_ = 0;
    bool isAtFirstLine_ = true;
    bool isAtEnd_ = false;
};

} // namespace jade::rt

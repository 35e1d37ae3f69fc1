#pragma once

#include "runtime-rt/io/console.h"
#include "tools/repl/interrupts.h"

#include <expected>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace jade::driver::repl {

/// Standard input, in lines without their line breaks.
class Lines {
public:
    enum class Stop : uint8_t { End, Interrupted };

    virtual ~Lines() = default;
    virtual std::expected<std::string, Stop> read(const char* prompt) = 0;
    /// The next line, if it has arrived already. It stays to be read.
    virtual std::optional<std::string> peek() = 0;
};

/// From a pipe or a file, with no prompts. The program's `readLine` takes its lines from the same stream.
std::unique_ptr<Lines> pipedLines(rt::Console& console, const Interrupts& interrupts);

/// With editing, history, and the completion of `names`.
std::unique_ptr<Lines> terminalLines(const Interrupts& interrupts, std::function<std::vector<std::string>()> names);

} // namespace jade::driver::repl

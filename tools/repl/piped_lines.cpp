#include "tools/repl/lines.h"

#include <unistd.h>

namespace jade::driver::repl {
namespace {

/// A writer that sends its lines one by one is not that slow, and one that waits for an answer hardly notices.
constexpr int LookAheadMilliseconds = 10;

std::string withoutBreak(std::string line) {
    if (line.ends_with('\n')) line.pop_back();
    if (line.ends_with('\r')) line.pop_back();
    return line;
}

class PipedLines : public Lines {
public:
    PipedLines(rt::Console& console, const Interrupts& interrupts) : console_(console), interrupts_(interrupts) {}

    std::expected<std::string, Stop> read(const char* /*prompt*/) override {
        for (std::string line;;) {
            std::optional<size_t> length = console_.takeLine(line);
            if (length == 0) return std::unexpected(Stop::End);
            if (length && *length <= line.size()) return withoutBreak(line.substr(0, *length));
            if (length)
                line.resize(*length);
            else if (interrupts_.await(STDIN_FILENO) == Interrupts::Event::Interrupted)
                return std::unexpected(Stop::Interrupted);
            else
                console_.readMore(false);
        }
    }

    std::optional<std::string> peek() override {
        while (!console_.peekLine({})) {
            if (interrupts_.await(STDIN_FILENO, LookAheadMilliseconds) != Interrupts::Event::Ready) return std::nullopt;
            console_.readMore(false);
        }
        std::string line(console_.peekLine({}).value_or(0), '\0');
        console_.peekLine(line);
        return line.empty() ? std::nullopt : std::optional(withoutBreak(line));
    }

private:
    rt::Console& console_;
    const Interrupts& interrupts_;
};

} // namespace

std::unique_ptr<Lines> pipedLines(rt::Console& console, const Interrupts& interrupts) {
    return std::make_unique<PipedLines>(console, interrupts);
}

} // namespace jade::driver::repl

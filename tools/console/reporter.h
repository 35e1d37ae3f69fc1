// Prints what the driver tells of a build: diagnostics, failures, the current step, and the table of `--timings`.
#pragma once

#include "tools/console/console.h"
#include "tools/driver/progress.h"

#include <chrono>
#include <functional>

namespace jade::driver {

/// Once a build takes long, a terminal shows its current step in a status line.
class Reporter final : public Progress {
public:
    /// `beforePrinting` is called before each diagnostic or failure.
    explicit Reporter(
        const OutputStyle& style, std::function<void()> beforePrinting = [] {})
        : style_(style), beforePrinting_(std::move(beforePrinting)) {}

    void begin(StringRef step) override;
    /// The last remark of a step stands beside its time.
    void remark(const std::string& text) override;
    /// Prints each diagnostic only the first time that it is given.
    void diagnosed(const Diagnostics& diagnostics, const Sources& sources) override;
    void warn(StringRef message) override;
    void finish() override;
    /// Prints a failure, finishes, and gives the exit status for the failure.
    ExitStatus fail(const Failure& failure);

private:
    using Clock = std::chrono::steady_clock;
    struct Step {
        StringRef name;
        Clock::time_point start;
        std::string remark;
    };

    void showStatusLine();
    void hideStatusLine();

    OutputStyle style_;
    std::function<void()> beforePrinting_;
    bool hasStatusLine_ = false;
    std::vector<Step> steps_;
    DenseSet<const Diagnostic*> shown_;
    bool hasCountedTheRest_ = false;
};

} // namespace jade::driver

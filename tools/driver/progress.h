#pragma once

#include "frontend/base/id.h"

#include <chrono>
#include <string>

namespace jade::driver {

/// Where a build has got to: as one line on a terminal once it takes long, and as a table for `--timings`.
class Progress {
public:
    explicit Progress(bool showsTimings) : showsTimings_(showsTimings) {}
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress() { finish(); }

    /// Ends the step before it.
    void begin(StringRef step);
    /// Says how far the step is. The last remark stands beside its time.
    void remark(std::string text);
    /// Takes the line away, so that something else can be printed.
    void hide();
    void finish();

private:
    using Clock = std::chrono::steady_clock;
    struct Step {
        StringRef name;
        Clock::time_point start;
        std::string remark;
    };

    void show();

    bool showsTimings_;
    bool isShown_ = false;
    std::vector<Step> steps_;
};

} // namespace jade::driver

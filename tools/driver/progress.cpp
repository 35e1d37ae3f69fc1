#include "tools/driver/progress.h"

#include "frontend/base/format.h"

#include <llvm/Support/raw_ostream.h>

namespace jade::driver {
namespace {

constexpr std::chrono::seconds LongBuild{1};
constexpr StringRef ClearLine = "\r\x1b[K";

} // namespace

void Progress::begin(StringRef step) {
    steps_.push_back({step, Clock::now()});
    show();
}

void Progress::remark(std::string text) {
    steps_.back().remark = std::move(text);
    show();
}

void Progress::show() {
    // A terminal without colours may not know how to clear a line either.
    if (Clock::now() - steps_.front().start < LongBuild || !llvm::errs().has_colors()) return;
    const Step& step = steps_.back();
    llvm::errs() << fmt::format("{}jadec: {}{}{}", ClearLine, step.name, step.remark.empty() ? "" : ", ", step.remark);
    isShown_ = true;
}

void Progress::hide() {
    if (std::exchange(isShown_, false)) llvm::errs() << ClearLine;
}

void Progress::finish() {
    hide();
    std::vector<Step> steps = std::exchange(steps_, {});
    if (!showsTimings_ || steps.empty()) return;
    auto line = [](StringRef name, Clock::duration taken, StringRef remark) {
        std::string text = fmt::format("{:>9.1f} ms  {:<18}{}",
                                       std::chrono::duration<double, std::milli>(taken).count(), name, remark);
        llvm::errs() << StringRef(text).rtrim() << "\n";
    };
    Clock::time_point end = Clock::now();
    for (auto [position, step] : llvm::enumerate(steps))
        line(step.name, (position + 1 < steps.size() ? steps[position + 1].start : end) - step.start, step.remark);
    line("in all", end - steps.front().start, "");
}

} // namespace jade::driver

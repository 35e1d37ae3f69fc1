#include "tools/console/reporter.h"

#include "frontend/base/format.h"
#include "frontend/base/limits.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Support/raw_ostream.h>

namespace jade::driver {
namespace {

constexpr std::chrono::seconds LongBuild{1};
constexpr StringRef ClearLine = "\r\x1b[K";

/// The line that ends a list of errors.
std::string pointerToExplanation(ArrayRef<const Diagnostic*> diagnostics) {
    llvm::SetVector<StringRef> codes;
    for (const Diagnostic* diagnostic : diagnostics) codes.insert(diagnostic->code());
    if (codes.empty()) return "";
    return fmt::format("For more about {}, run `jadec explain {}`.\n", codes.size() == 1 ? "this error" : "an error",
                       codes[0]);
}

} // namespace

void Reporter::begin(StringRef step) {
    steps_.push_back({step, Clock::now()});
    showStatusLine();
}

void Reporter::remark(const std::string& text) {
    steps_.back().remark = text;
    showStatusLine();
}

void Reporter::showStatusLine() {
    // A terminal without colours may not know how to clear a line either.
    if (Clock::now() - steps_.front().start < LongBuild || !llvm::errs().has_colors()) return;
    const Step& step = steps_.back();
    llvm::errs() << fmt::format("{}jadec: {}{}{}", ClearLine, step.name, step.remark.empty() ? "" : ", ", step.remark);
    hasStatusLine_ = true;
}

void Reporter::hideStatusLine() {
    if (std::exchange(hasStatusLine_, false)) llvm::errs() << ClearLine;
}

void Reporter::diagnosed(const Diagnostics& diagnostics, const Sources& sources) {
    std::vector<const Diagnostic*> all = diagnostics.sorted();
    if (all.empty()) return;
    beforePrinting_();
    hideStatusLine();
    for (const Diagnostic* diagnostic : ArrayRef(all).take_front(limits::ShownErrors))
        if (shown_.insert(diagnostic).second) show(style_, *diagnostic, sources);
    if (style_.isJson) return;

    if (all.size() > limits::ShownErrors && !std::exchange(hasCountedTheRest_, true))
        llvm::errs() << fmt::format("and {} more\n", all.size() - limits::ShownErrors);
    if (diagnostics.errorCount() > 0) llvm::errs() << pointerToExplanation(all);
}

void Reporter::warn(StringRef message) {
    hideStatusLine();
    complain(style_, Success, message);
}

ExitStatus Reporter::fail(const Failure& failure) {
    beforePrinting_();
    hideStatusLine();
    ExitStatus status = failure.kind == Failure::WrongSettings ? WrongCall : ProgramError;
    if (failure.kind == Failure::Fault)
        status = reportFault(failure.message);
    else if (failure.kind != Failure::Diagnosed)
        complain(style_, status, failure.message);
    finish();
    return status;
}

void Reporter::finish() {
    hideStatusLine();
    std::vector<Step> steps = std::exchange(steps_, {});
    if (!style_.showsTimings || steps.empty()) return;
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

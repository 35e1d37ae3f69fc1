#pragma once

#include "frontend/base/id.h"

#include <string>

namespace jade::driver::repl {

/// The lines of an input so far, and what their syntax says about where it ends.
class Draft {
public:
    enum class State : uint8_t {
        /// It needs another line.
        Unfinished,
        /// It could end here, but mostly does not: an enum's variants, or a type that lacks its `Drop` method.
        Open,
        Complete,
    };

    void addLine(StringRef line);
    /// For one after which it cannot end. Not looking at those keeps a long input from taking quadratic time.
    void addInnerLine(StringRef line) { (text_ += line) += '\n'; }
    State state() const { return state_; }
    /// For one that is not unfinished: whether this line belongs to it all the same.
    bool goesOnWith(StringRef line) const;
    /// What runs in turn. A declaration sees the variables of earlier parts only, so one after a statement begins a
    /// part.
    std::vector<std::string> parts() const;

private:
    void examine();

    std::string text_;
    State state_ = State::Complete;
    bool isEmpty_ = true;
    bool lacksDropMethod_ = false;
    /// It has a syntax error, within brackets that are still open.
    bool isBrokenInside_ = false;
    std::vector<size_t> partStarts_;
};

} // namespace jade::driver::repl

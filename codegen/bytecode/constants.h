#pragma once

#include "frontend/base/limits.h"
#include "mir/mir.h"

namespace jade::bytecode {

struct Budget {
    /// For each constant.
    uint64_t steps = limits::ConstantSteps;
    size_t bytes = limits::ConstantBytes;
};

/// Runs the initialiser of each constant, and freezes its value into statics. False if that reported an error.
bool computeConstants(mir::Program& program, Budget budget = {});

} // namespace jade::bytecode

#pragma once

#include "frontend/base/limits.h"
#include "mir/mir.h"

namespace jade::bytecode {

/// What is left out is as the meta context has it.
struct Budget {
    /// For each constant, or evaluation of meta code.
    uint64_t steps = 0;
    size_t bytes = 0;

    Budget completed(CompilerDB& db) const {
        return {steps != 0 ? steps : db.metaLimit("maxSteps"), bytes != 0 ? bytes : db.metaLimit("maxMemory")};
    }
};

/// Runs the initialiser of each constant, and freezes its value into statics. False if that reported an error.
bool computeConstants(mir::Program& program, Budget budget = {});

} // namespace jade::bytecode

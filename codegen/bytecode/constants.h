#pragma once

#include "frontend/base/limits.h"
#include "frontend/db/compiler_db.h"
#include "mir/mir.h"
#include "runtime-rt/address_space.h"

namespace jade::bytecode {

/// What is left out is as the meta context has it.
struct Budget {
    /// It is looked at after so many steps, and before each instruction that counts as more.
    static constexpr uint64_t StepsBetweenChecks = 128;

    /// For each constant, or evaluation of meta code.
    uint64_t steps = 0;
    size_t bytes = 0;

    Budget completed(CompilerDB& db) const {
        // Under `ulimit -v`, the budget has to run out before the compiler's memory does.
        return {steps != 0 ? steps : db.library.metaLimit("maxSteps"),
                std::min<size_t>(bytes != 0 ? bytes : db.library.metaLimit("maxMemory"), rt::addressSpace() / 4)};
    }
};

/// Runs the initialiser of each constant, and freezes its value into statics. False if that reported an error.
bool computeConstants(CompilerDB& db, mir::Program& program, Budget budget = {});

} // namespace jade::bytecode

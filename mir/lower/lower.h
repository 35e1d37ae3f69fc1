#pragma once

#include "mir/mir.h"

namespace jade::mir {

// Each takes a checked program without errors, and gives null after reporting an error.

/// Specialises all that `main` and the program's constants reach.
std::unique_ptr<Program> lower(CompilerDB& db, bool isRelease);

/// Meets the same specialisations, and so the same errors, but gives most functions no code.
std::unique_ptr<Program> survey(CompilerDB& db);
/// Only the constants of a surveyed program that could fail to compute.
std::unique_ptr<Program> lowerConstantsOf(const Program& surveyed);

} // namespace jade::mir

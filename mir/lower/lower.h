#pragma once

#include "frontend/check/body.h"
#include "mir/mir.h"

namespace jade::mir {

// Each takes a checked program without errors, and gives null after reporting an error.

/// Specialises all that `main` and the program's constants reach. A debug build leaves out what is `compiled`.
std::unique_ptr<Program> lower(CompilerDB& db, bool isRelease, CompiledCode* compiled = nullptr);
/// Whether the program has a provide where neither the type nor the protocol is its own. The library's code may then
/// differ from that of other programs, so no CompiledCode applies.
bool providesForLibrary(CompilerDB& db);
/// Of the function that is lowered from this code.
StableName stableNameOf(CompilerDB& db, const Instance& instance, LambdaId lambda);

/// Meets the same specialisations, and so the same errors, but gives most functions no code.
std::unique_ptr<Program> survey(CompilerDB& db);
/// Only the constants of a surveyed program that could fail to compute.
std::unique_ptr<Program> lowerConstantsOf(CompilerDB& db, const Program& surveyed);

} // namespace jade::mir

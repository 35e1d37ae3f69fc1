// Gets the machine code of a program's units: from the cache if it is there, and otherwise from LLVM, on all cores.
#pragma once

#include "codegen/llvm/native.h"
#include "tools/driver/cache.h"
#include "tools/driver/progress.h"

namespace jade::driver {

/// A unit to compile.
struct Job {
    native::Unit unit;
    /// Takes the unit's object. Returns an empty text, or the description of a fault of the compiler.
    std::function<std::string(std::string&&)> finish;
};

/// The machine code of a program's units.
struct Objects {
    /// The keys under which the cache has the objects.
    std::vector<std::string> keys;
    std::vector<std::string> bytes;

    /// Absent unless the cache has an object for each key.
    static std::optional<Objects> find(Cache& cache, std::vector<std::string> keys);
    /// Compiles the units that the cache lacks, and the further `jobs`, on all cores. An error is a fault of the
    /// compiler. With `verifies`, it compiles all units, and those that the cache has must come out the same.
    static std::expected<Objects, std::string> compile(native::Units& units, std::vector<Job> jobs,
                                                       const native::CodeOptions& code, bool verifies, Cache& cache,
                                                       Progress& progress);
};

/// Tells the options apart that lead to different machine code.
std::string describe(const native::CodeOptions& code);

} // namespace jade::driver

#pragma once

#include "tools/packages/graph.h"

// The commands that change jade.toml and jade.lock in the current folder. One that fails changes neither.

namespace jade::driver::packages {

struct Added {
    std::string name;
    /// The program's packages, with the new one.
    Graph graph;
};

/// Decides whether the lock file may change. `before` is empty if the packages that it names now cannot be had.
using UpdateReview = llvm::function_ref<Result<void>(const Graph& before, const Graph& after)>;

Result<Added> add(Requirement added, Policy policy);
/// Moves the named git packages, or all if there are no names, to their newest commits.
Result<void> update(ArrayRef<std::string> names, Policy policy, UpdateReview review);

} // namespace jade::driver::packages

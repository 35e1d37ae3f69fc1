// Calls that the library checks while compiling. A function with the label `precheck` names meta code, which gets the
// call's first argument if that is constant. So a wrong blueprint is refused before the program runs.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

class Prechecks {
public:
    explicit Prechecks(BodyChecker& checker) : checker_(checker) {}

    /// Remembers a `val` if it holds a constant blueprint. `node` is the syntax of `value`.
    void noteBinding(VariableId variable, ExprId value, NodeId node);
    /// Remembers a call if its callee has a precheck, and its first argument is constant. `first` is that argument's
    /// syntax.
    void noteCall(ExprId call, NodeId first);
    /// Once the body's types are known: queues the meta code for each remembered call.
    void schedule() const;

private:
    BodyChecker& checker_;
    /// The `val`s that hold a constant blueprint, each with the syntax of its value.
    DenseMap<VariableId, NodeId> constants_;
    /// The remembered calls, each with the thunk that computes its first argument.
    std::vector<std::pair<ExprId, DeclId>> calls_;
};

} // namespace jade

// The statements of an input of the REPL. They are checked as the body of a function. The variables that they declare
// are *kept*: later inputs see them too.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// How the variables of earlier inputs appear in the current body.
class PromptState {
public:
    explicit PromptState(BodyChecker& checker) : checker_(checker) {}

    /// Declares the variables of earlier inputs. Does nothing outside the REPL.
    ///
    /// To statements they are variables. A declaration can run anywhere, even while compiling, so to its code they are
    /// constants.
    void declareKeptVariables();
    /// Whether a name stands for a kept variable as a constant.
    bool standsForKept(VariableId variable) const { return constants_.contains(variable); }
    /// The value of such a name. Reports an error if the kept variable could not be a constant.
    ExprId useAsConstant(VariableId variable, SourceRange range);

private:
    BodyChecker& checker_;
    DenseMap<VariableId, KeptId> constants_;
};

/// Whether the current code is a statement of an input, and is not in a lambda.
bool isAtPrompt(BodyChecker& checker);

/// Checks the statements of an input. The value of the last one is printed.
ExprId checkInput(BodyChecker& checker);

} // namespace jade

// Runs meta code on the interpreter.
#pragma once

#include "codegen/bytecode/constants.h"

namespace jade {
class Preparation;
}

namespace jade::bytecode {

class MetaInterpreter : public MetaEvaluator {
public:
    /// Lowers and emits these functions and all that they can call, each as a job of `preparation`.
    virtual void compileAhead(ArrayRef<Instance> functions, Preparation& preparation) = 0;
    /// Gives up the stacks, heap pages and descriptors of the runtime, so that all that is left is in memory from
    /// `malloc`. The next call starts a new runtime.
    virtual void suspend() = 0;
};

/// The interpreter sets itself up when it is first used, so a program without meta code pays nothing for it.
std::unique_ptr<MetaInterpreter> makeMetaEvaluator(CompilerDB& db, Budget budget = {});

} // namespace jade::bytecode

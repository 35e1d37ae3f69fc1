#pragma once

#include "codegen/bytecode/constants.h"

namespace jade::bytecode {

/// Runs meta code on the interpreter. It sets itself up when it is first called, so a program without any pays nothing.
std::unique_ptr<MetaEvaluator> makeMetaEvaluator(CompilerDB& db, Budget budget = {});

} // namespace jade::bytecode

#pragma once

#include "codegen/llvm/module_builder.h"

namespace jade::native {

/// Fills in a function that takes the frame of a C function, and calls that by the target's C convention.
void defineAdapter(ModuleBuilder& module, const mir::ForeignFunction& foreign, llvm::Function& adapter);

} // namespace jade::native

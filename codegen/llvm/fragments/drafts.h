// Makes fragments from the items of a debug program.
#pragma once

#include "codegen/llvm/fragments/fragment.h"
#include "codegen/llvm/units.h"

namespace jade::native {

/// A fragment, and the symbols by which LLVM's object names its needs.
struct Outline {
    FragmentDraft draft;
    SmallVector<StringRef> symbolsOfNeeds;
};

/// All that MIR says about an item. That is its whole fragment, except for the code of a library function.
Outline outlineOf(const Units& units, mir::Items::Index item);

/// Moves the code of each function from an object that LLVM has made for a batch into the function's outline.
void fillInCode(StringRef object, llvm::MutableArrayRef<Outline> functions);

/// The C functions that a fragment calls, without their signatures. The texts point into the fragment.
std::vector<Linkage> foreignCallsOf(Fragment fragment);

} // namespace jade::native

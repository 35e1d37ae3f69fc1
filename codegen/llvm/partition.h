// Decides which functions and statics of a release build are compiled together.
//
// LLVM inlines only within a unit, and compiles a whole unit again if anything in it changes. A small program is one
// unit. A larger one is divided in three steps:
//
// 1. An item with only one user joins that user. This gives trees, the *clusters*. The top of a cluster is its
// *anchor*.
// 2. Each cluster gets private copies of the small functions that are worth inlining, and of the small statics.
// 3. The clusters of each of the program's modules make up a unit. A large cluster of the library is a unit by itself,
//    and the small ones are gathered by their source file. Cold code and data are kept apart from all these.
//
// For library code, these steps look at little but that code. So most of its units are the same in other programs.
#pragma once

#include "codegen/llvm/units.h"

namespace jade::native {

/// Whether a release build of this program is quick enough as one unit.
bool fitsOneUnit(const Units& units);

/// The root comes first.
std::vector<Unit> partition(const Units& units);

} // namespace jade::native

// Keeps symbols and the numbers of types out of a unit's machine code until the program is put together.
//
// Both depend on the rest of the program. So LLVM is given `item.0`, `item.1` and so on for the items in
// `Unit::placeholders`, and the object that it makes serves every unit with the same code: in this program, after an
// edit, or in another program. The real symbols and numbers are then written into a copy of that object.
#pragma once

#include "codegen/llvm/units.h"

namespace jade::native {

/// The symbol that stands for an item, by its position in `Unit::placeholders`. For a type of object, the symbol's
/// address stands for the `info` in a new object's header. Only a word of 32 bits in a unit's data may hold that.
std::string placeholderSymbol(size_t position);

/// Gives the object for a unit, from one that was compiled with placeholders.
std::string fillPlaceholders(const Units& units, const Unit& unit, std::string object);

} // namespace jade::native

#pragma once

#include "mir/mir.h"

// Reading values out of the interpreter's memory.

namespace jade::bytecode {

uint64_t wordAt(const char* address, size_t size = sizeof(uint64_t));
rt::Text textAt(const char* address);

/// The variant of an enum; 0 for any other type. Absent for a boxed value that has been moved away.
std::optional<unsigned> variantAt(mir::Layouts& layouts, TypeId type, const char* value);

/// Why no value that outlives the interpreter can hold a value of this type, or this object. Empty if one can.
std::string obstacleToFreezing(const mir::TypeView& types, TypeId type);
std::string obstacleToFreezing(mir::Program& program, const rt::Object* object);

/// Gives the text for a value of one of the library's types, whose fields would mean nothing to a user.
using LibraryPrinter = llvm::function_ref<std::optional<std::string>(TypeId type, const char* value)>;

/// As it would be written in JDL. Long and deep values are cut short. A `path` such as `.items[2]` picks a part.
std::string showValue(mir::Program& program, TypeId type, const char* value, StringRef path = "",
                      LibraryPrinter library = {});

} // namespace jade::bytecode

// A debug build cannot know whether some other part of the program has a `Weak` to a shared type, or puts a value with
// a `Drop` method into a closure. It treats such values as observable, and asks a flag before it moves one early.
#pragma once

#include "mir/mir.h"

namespace jade::mir {

/// Whether code asks a flag before it moves a value of this type. That is so if only the whole program can tell whether
/// the value is observable, and if a further holder could make a change copy it.
bool movesByFlag(Program& program, TypeId type);

/// The type is observable if one of these is among the `weakTargets` of some function. `Box` stands for whatever a
/// closure or a `dyn` value holds: each function that makes a `Weak` or runs a `Drop` method has it there.
TypeList watchedPartsOf(Program& program, TypeId type);

/// The bytes of a Static that has a `flagFor`. Each is set if an early move of that type could be noticed.
enum FlagByte : uint8_t { SeenAfterTrap, SeenDying, FlagByteCount };

} // namespace jade::mir

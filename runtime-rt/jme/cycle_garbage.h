#pragma once

#include "runtime-rt/abi.h"
#include "runtime-rt/buffer.h"

namespace jade::rt {

/// Ends the objects that a CycleSearch has found: first their `Weak`s, then their `Drop` methods, and last their
/// memory. What a `Drop` method has made reachable again stays.
void destroyGarbage(Task& task, Buffer<Object*> garbage);

} // namespace jade::rt

// The constructor and destructor of `CheckedBodies`. They are here so that its header need not define `Body`.

#include "frontend/db/bodies.h"

#include "frontend/check/body.h"

namespace jade {

CheckedBodies::CheckedBodies(CompilerDB& db) : db_(db) {}

CheckedBodies::~CheckedBodies() = default;

} // namespace jade

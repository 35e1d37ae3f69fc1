// Connects the parts of a CompilerDB.

#include "frontend/db/compiler_db.h"

#include "frontend/db/boundaries.h"

namespace jade {

CompilerDB::CompilerDB(ModuleLoader& loader) : modules(*this, loader) {
    types.compute = [this](TypeId type) { return meta.compute(type); };
    types.compareHeads = [this](TypeId a, TypeId b) { return stableNames.compareHeads(a, b); };
    resetBoundaries();
}

CompilerDB::~CompilerDB() = default;

void CompilerDB::resetBoundaries() { boundaries_ = std::make_unique<Boundaries>(*this); }

} // namespace jade

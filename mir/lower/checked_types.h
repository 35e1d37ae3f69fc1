// Gives MIR its view of the types of a checked program.
#pragma once

#include "frontend/db/compiler_db.h"
#include "mir/type_view.h"

namespace jade::mir {

/// The CompilerDB must outlive the view.
std::unique_ptr<const TypeView> viewOfTypes(CompilerDB& db);

} // namespace jade::mir

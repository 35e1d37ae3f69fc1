// Finds the library code that runs once, on the way from the entry to the program's own code.
#pragma once

#include "mir/mir.h"

namespace jade::mir {

/// In a large program, marks the functions as cold that have no loop and are called only from other start-up code,
/// outside its loops. Such code is specialised for the program's blueprints, so most edits change it. What it calls
/// and the closures that it makes stay as they are, since they may be all that the program does from then on.
void leaveStartUpCold(Program& program);

} // namespace jade::mir

#pragma once

#include "frontend/check/body.h"

namespace jade {

/// Reports matches that miss a case, bindings that can fail, and arms that are never reached.
void checkCoverage(CompilerDB& db, const Body& body);

/// Reports uses after a move, moves out of what is only borrowed, and captures that a closure cannot hold.
/// Notes each move among the changes of its variable.
void checkMoves(CompilerDB& db, Body& body);

/// Checks one provide against its protocol or service, and against the other provides.
void checkProvide(CompilerDB& db, DeclId provide);

/// Checks every declaration of the program's own modules; with `withLibrary`, the standard library's too.
void checkProgram(CompilerDB& db, bool withLibrary);

} // namespace jade

#pragma once

namespace jade::rt {

/// Saves the registers that a call preserves, and their address in `from`. Goes on with those at `to`.
/// A context that has never run gets `argument`.
extern "C" void jade_switch(char** from, char* to, void* argument); // NOLINT(readability-identifier-naming)

/// Sets up a stack so that switching to it calls `enter`, which must not return.
char* newContext(char* top, void (*enter)(void*));

} // namespace jade::rt

#pragma once

// Checks of our own invariants. They stay on in every build, so that a broken invariant ends the process with a
// message, and does not go on to miscompile a program or to damage its memory. The compiler and the runtime both use
// this file, so it needs only libc.
//
// A check is never the answer to a user's mistake: that gets a diagnostic, an error or a trap.

#include <cstdio>
#include <cstdlib>

namespace jade {

[[noreturn, gnu::cold, gnu::noinline]] inline void failCheck(const char* file, int line, const char* invariant) {
    (void)std::fprintf(stderr, "internal error in Jade: expected that %s (%s:%d)\n", invariant, file, line);
    std::abort();
}

} // namespace jade

/// Ends the process unless `condition` holds. `invariant` completes the sentence "expected that ...".
#define JADE_CHECK(condition, invariant)                                                                               \
    (__builtin_expect(static_cast<bool>(condition), 1) ? void() : ::jade::failCheck(__FILE_NAME__, __LINE__, invariant))

/// Marks code that is never reached as long as `invariant` holds.
#define JADE_UNREACHABLE(invariant) ::jade::failCheck(__FILE_NAME__, __LINE__, invariant)

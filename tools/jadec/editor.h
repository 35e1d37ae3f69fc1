#pragma once

namespace jade::driver {

/// Runs the language server, which finds and checks programs as the other commands do. Gives the exit status.
int serveEditor();

} // namespace jade::driver

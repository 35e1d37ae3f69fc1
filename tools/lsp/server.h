// `jadec lsp`.
#pragma once

namespace jade::lsp {

/// Speaks the Language Server Protocol on standard input and output, and gives the exit status.
int serve();

} // namespace jade::lsp

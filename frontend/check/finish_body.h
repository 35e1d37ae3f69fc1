// What happens to a body once its code is checked. The inferred types are written into the tree, and then each pass
// over the finished tree runs. `finishBody` is the list of those passes.
#pragma once

#include "frontend/check/body_checker.h"

namespace jade {

/// Runs all passes, and says in the body whether it is sound. `errorsBefore` is the number of errors before its check
/// began.
void finishBody(BodyChecker& checker, size_t errorsBefore);

} // namespace jade

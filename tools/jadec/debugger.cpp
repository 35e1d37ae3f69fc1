#include "tools/jadec/debugger.h"
namespace jade::driver {
int debug(mir::Program&, std::span<char* const>) { return 0; }
} // namespace jade::driver

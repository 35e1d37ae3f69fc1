#pragma once

#include "mir/mir.h"

namespace jade::mir {

std::string print(const Program& program, const Function& function, const Instruction& instruction);
std::string print(const Program& program, const Function& function);
/// The program's own functions first, then the library's.
std::string print(const Program& program);

} // namespace jade::mir

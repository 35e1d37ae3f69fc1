#pragma once

#include "codegen/bytecode/machine.h"

// What an instruction counts as in a budget of steps, so that the budget bounds the time whatever the steps do.

namespace jade::bytecode {

/// Whether it can take much longer than most.
constexpr bool canBeCostly(Opcode opcode) {
    using enum Opcode;
    constexpr std::array Costly{MoveN,   Zero,        LoadN,   StoreN,   MoveBytes, Return,
                                Unshare, UnshareList, Reserve, Allocate, Release,   CallRuntime};
    return std::ranges::find(Costly, opcode) != Costly.end();
}

/// For such an instruction, before it runs: how many steps it counts as beyond its own.
uint64_t extraSteps(const Machine& machine, rt::Task& task, Frame frame);

} // namespace jade::bytecode

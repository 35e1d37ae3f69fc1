#pragma once

#include "mir/mir.h"

namespace jade::mir {

/// Who can call whom. Besides the functions it has two nodes: one for any indirect call, one for any `Drop` method.
class CallGraph {
public:
    using Node = uint32_t;

    explicit CallGraph(Program& program);

    /// The code that an instruction can run, if any.
    std::optional<Node> calleeOf(const Instruction& instruction) const;
    /// Whether an instruction can start the cycle collector at a moment when that may run `Drop` methods.
    bool collectsCycles(const Instruction& instruction) const;
    /// For each node, whether a `Drop` method can get to it.
    std::vector<bool> reachedByDropMethods() const;
    /// For each node, whether it can get to an instruction of the given kind.
    std::vector<bool> reaching(llvm::function_ref<bool(const Instruction&)> matches) const;
    /// The same for an effect that such instructions have. In a debug build the answer must not depend on the rest of
    /// the program, so the program's own functions and all unknown code count as having it, and external functions go
    /// by their summaries. The summaries of the others are filled in.
    std::vector<bool> findEffect(Effect effect, llvm::function_ref<bool(const Instruction&)> matches) const;
    /// For each node, whether it can call itself, by way of nodes that are not skipped.
    std::vector<bool> inCycles(const std::vector<bool>& isSkipped) const;
    /// The functions that are called by their address, or as `Drop` methods.
    SmallVector<Node> escaping() const;
    size_t size() const { return callees_.size(); }

private:
    std::vector<Node> containing(llvm::function_ref<bool(const Instruction&)> matches) const;
    /// Marks the given nodes, and all that can get to them.
    std::vector<bool> withCallers(std::vector<Node> pending) const;

    Program& program_;
    Node indirect_;
    Node cleanup_;
    std::vector<SmallVector<Node>> callees_;
    std::vector<SmallVector<Node>> callers_;
};

} // namespace jade::mir

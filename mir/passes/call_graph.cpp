#include "mir/passes/call_graph.h"

#include "mir/post_order.h"

namespace jade::mir {

CallGraph::CallGraph(Program& program)
    : program_(program), indirect_(program.functions.size()), cleanup_(indirect_ + 1), callees_(cleanup_ + 1),
      callers_(cleanup_ + 1) {
    DenseSet<std::pair<Node, Node>> edges;
    auto connect = [&](Node caller, Node callee) {
        if (!edges.insert({caller, callee}).second) return;
        callees_[caller].push_back(callee);
        callers_[callee].push_back(caller);
    };
    for (FunctionId id : program.functions.ids()) {
        program.functions[id].forEachInstruction([&](const Instruction& instruction) {
            if (auto callee = calleeOf(instruction)) connect(id.index, *callee);
            for (const Operand& operand : instruction.operands)
                if (operand.kind == Operand::Function && instruction.op != Op::Shield)
                    connect(indirect_, operand.value);
        });
    }
    for (const Static& data : program.statics)
        for (const Static::Pointer& pointer : data.pointers)
            if (pointer.target.kind == Operand::Function) connect(indirect_, pointer.target.value);
    for (const ObjectCode& code : program.objectCode)
        if (code.close) connect(cleanup_, code.close.index);
}

std::optional<CallGraph::Node> CallGraph::calleeOf(const Instruction& instruction) const {
    switch (instruction.op) {
    case Op::Call: return instruction.index;
    case Op::CallIndirect: return indirect_;
    case Op::Shield: return instruction.operands[0].value;
    case Op::Drop:
    case Op::Replace:
        return program_.layouts.isObservable(instruction.operands[0].type()) ? std::optional(cleanup_) : std::nullopt;
    default: return collectsCycles(instruction) ? std::optional(cleanup_) : std::nullopt;
    }
}

bool CallGraph::collectsCycles(const Instruction& instruction) const {
    if (instruction.op != Op::CallRuntime) return instruction.op == Op::CollectCycles;
    auto intrinsic = static_cast<Intrinsic>(instruction.index);
    return program_.hasCycles && (intrinsic == Intrinsic::closeRegion || intrinsic == Intrinsic::switchContext);
}

std::vector<bool> CallGraph::reachedByDropMethods() const {
    std::vector<bool> isReached(size());
    std::vector<Node> order;
    appendPostOrder(cleanup_, [&](Node node, auto visit) { llvm::for_each(callees_[node], visit); }, isReached, order);
    return isReached;
}

SmallVector<CallGraph::Node> CallGraph::escaping() const {
    return llvm::to_vector(llvm::concat<const Node>(callees_[indirect_], callees_[cleanup_]));
}

std::vector<CallGraph::Node> CallGraph::containing(llvm::function_ref<bool(const Instruction&)> matches) const {
    std::vector<Node> nodes;
    for (FunctionId id : program_.functions.ids())
        if (llvm::any_of(program_.functions[id].blocks,
                         [&](const Block& block) { return llvm::any_of(block, matches); }))
            nodes.push_back(id.index);
    return nodes;
}

std::vector<bool> CallGraph::reaching(llvm::function_ref<bool(const Instruction&)> matches) const {
    return withCallers(containing(matches));
}

std::vector<bool> CallGraph::findEffect(Effect effect, llvm::function_ref<bool(const Instruction&)> matches) const {
    if (program_.isRelease) return reaching(matches);
    std::vector<Node> sources = containing(matches);
    sources.insert(sources.end(), {indirect_, cleanup_});
    for (auto [node, function] : llvm::enumerate(program_.functions))
        if (!function.isLibrary || function.summary.has(effect)) sources.push_back(node);
    std::vector<bool> hasEffect = withCallers(std::move(sources));
    for (auto [function, isMarked] : llvm::zip(program_.functions, hasEffect))
        if (isMarked) function.summary.add(effect);
    return hasEffect;
}

std::vector<bool> CallGraph::withCallers(std::vector<Node> pending) const {
    std::vector<bool> reaches(size());
    while (!pending.empty()) {
        Node node = pending.back();
        pending.pop_back();
        if (!reaches[node]) llvm::append_range(pending, callers_[node]);
        reaches[node] = true;
    }
    return reaches;
}

/// Kosaraju's algorithm: a node's cycle is what it reaches backward, when the nodes are taken last finished first.
std::vector<bool> CallGraph::inCycles(const std::vector<bool>& isSkipped) const {
    std::vector<bool> isSeen = isSkipped;
    std::vector<Node> finished;
    auto forEachCallee = [&](Node node, auto visit) { llvm::for_each(callees_[node], visit); };
    for (Node root = 0; root < size(); ++root) appendPostOrder(root, forEachCallee, isSeen, finished);
    isSeen = isSkipped;
    std::vector<bool> isInCycle(size());
    for (Node root : llvm::reverse(finished)) {
        if (isSeen[root]) continue;
        isSeen[root] = true;
        std::vector<Node> members{root};
        for (size_t next = 0; next < members.size(); ++next) {
            for (Node caller : callers_[members[next]]) {
                if (!isSeen[caller]) members.push_back(caller);
                isSeen[caller] = true;
            }
        }
        for (Node member : members) isInCycle[member] = members.size() > 1 || llvm::is_contained(callees_[root], root);
    }
    return isInCycle;
}

} // namespace jade::mir

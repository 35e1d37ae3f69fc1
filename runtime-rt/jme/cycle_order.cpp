// Tarjan's algorithm, with a stack of its own, since garbage can be a long chain and a task's stack is small.

#include "runtime-rt/jme/cycle_order.h"

#include "runtime-rt/jme/links.h"

namespace jade::rt {

CycleOrder::CycleOrder(const TypeInfo* types, const Buffer<Object*>& garbage) {
    for (Object* object : garbage) nodes_.push({object});
    findEdges(types);
    starts_.push(0);
    for (size_t node = 0; node < nodes_.size(); ++node)
        if (nodes_[node].reachedAt == 0) walkFrom(node);
}

std::span<Object*> CycleOrder::operator[](size_t position) const {
    size_t found = size() - 1 - position;
    return {members_.begin() + starts_[found], members_.begin() + starts_[found + 1]};
}

void CycleOrder::findEdges(const TypeInfo* types) {
    Buffer<size_t> byAddress;
    for (size_t node = 0; node < nodes_.size(); ++node) byAddress.push(node);
    auto addressOf = [&](size_t node) { return nodes_[node].object; };
    std::ranges::sort(byAddress, {}, addressOf);

    for (Node& node : nodes_) {
        node.nextEdge = edges_.size();
        forEachLink(types[node.object->type()], node.object, [&](Object* target) {
            size_t* found = std::ranges::lower_bound(byAddress, target, {}, addressOf);
            if (found != byAddress.end() && addressOf(*found) == target) edges_.push(*found);
            node.holdsItself |= target == node.object;
        });
        node.endOfEdges = edges_.size();
    }
}

void CycleOrder::walkFrom(size_t root) {
    Buffer<size_t> path;
    auto reach = [&](size_t node) {
        nodes_[node].reachedAt = nodes_[node].earliest = ++reachedCount_;
        path.push(node);
        unfinished_.push(node);
    };
    reach(root);
    while (!path.empty()) {
        Node& node = nodes_[path.end()[-1]];
        if (node.nextEdge < node.endOfEdges) {
            size_t target = edges_[node.nextEdge++];
            if (nodes_[target].reachedAt == 0)
                reach(target);
            else
                node.earliest = std::min(node.earliest, nodes_[target].reachedAt);
            continue;
        }
        size_t left = path.pop();
        if (node.earliest == node.reachedAt) {
            finishComponent(left);
        } else {
            Node& holder = nodes_[path.end()[-1]];
            holder.earliest = std::min(holder.earliest, node.earliest);
        }
    }
}

/// `first` and all unfinished nodes after it lead to each other.
void CycleOrder::finishComponent(size_t first) {
    size_t start = unfinished_.size() - 1;
    while (unfinished_[start] != first) --start;
    bool isCycle = start + 1 < unfinished_.size() || nodes_[first].holdsItself;
    for (size_t node : std::span(unfinished_.begin() + start, unfinished_.end())) {
        nodes_[node].reachedAt = Finished;
        if (isCycle) members_.push(nodes_[node].object);
    }
    unfinished_.resize(start);
    if (isCycle) starts_.push(members_.size());
}

} // namespace jade::rt

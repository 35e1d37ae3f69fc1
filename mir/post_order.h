#pragma once

#include <vector>

namespace jade::mir {

/// Appends the nodes that `root` reaches and that are not yet seen, each after its successors unless they form a cycle.
/// A graph can be one very long chain, so this does not recurse.
template <typename Node>
void appendPostOrder(Node root, auto forEachSuccessor, std::vector<bool>& isSeen, std::vector<Node>& order) {
    for (std::vector<std::pair<Node, bool>> pending{{root, false}}; !pending.empty();) {
        auto [node, isFinished] = pending.back();
        pending.pop_back();
        if (isFinished) order.push_back(node);
        if (isSeen[node]) continue;
        isSeen[node] = true;
        pending.emplace_back(node, true);
        forEachSuccessor(node, [&](Node next) {
            if (!isSeen[next]) pending.emplace_back(next, false);
        });
    }
}

} // namespace jade::mir

// Allocation: many short-lived trees are built and walked while a large one stays alive.

#include "../free_list.h"

#include <cstdint>
#include <iostream>
#include <memory>

namespace {

constexpr int MaxDepth = 18;

struct Node;
using Tree = std::unique_ptr<Node>;

struct Node {
    Tree left;
    std::int64_t value;
    Tree right;

    static void* operator new(std::size_t /*size*/) { return FreeList<Node>::take(); }
    static void operator delete(void* memory) { FreeList<Node>::giveBack(memory); }
};

/// Every node has its own value, so that no two subtrees can be shared.
Tree build(int depth, std::int64_t value) {
    if (depth == 0) {
        return nullptr;
    }
    return std::make_unique<Node>(build(depth - 1, 2 * value), value, build(depth - 1, 2 * value + 1));
}

std::int64_t total(const Tree& tree) { return tree ? total(tree->left) + tree->value + total(tree->right) : 0; }

} // namespace

int main() {
    const Tree longLived = build(MaxDepth, 1);
    std::int64_t checksum = 0;
    for (int depth = 4; depth <= MaxDepth; ++depth) {
        const int trees = 4 << (MaxDepth - depth);
        for (int i = 0; i < trees; ++i) {
            checksum += total(build(depth, i));
        }
    }
    std::cout << checksum + total(longLived) << '\n';
}

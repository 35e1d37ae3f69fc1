// Allocation with sharing: random keys go into a persistent red-black tree, of which some old versions are kept.

#include "../ref.h"

#include <cstdint>
#include <iostream>
#include <utility>
#include <vector>

namespace {

constexpr std::int64_t Insertions = 600'000;
constexpr std::int64_t Keys = 50'000;
constexpr std::int64_t KeepEvery = 50'000;

enum class Color : std::uint8_t { Red, Black };
using enum Color;

struct Node;
using Tree = Ref<Node>;

struct Node : Counted {
    Color color;
    Tree left;
    std::int64_t key;
    std::int64_t value;
    Tree right;
};

bool isRed(const Tree& tree) { return tree && tree->color == Red; }

Tree blackened(const Tree& tree) { return Tree::make(Black, tree->left, tree->key, tree->value, tree->right); }

Tree balanceLeft(Tree left, std::int64_t key, std::int64_t value, const Tree& right) {
    if (isRed(left) && isRed(left->left)) {
        return Tree::make(Red, blackened(left->left), left->key, left->value,
                          Tree::make(Black, left->right, key, value, right));
    }
    if (isRed(left) && isRed(left->right)) {
        const Tree& middle = left->right;
        return Tree::make(Red, Tree::make(Black, left->left, left->key, left->value, middle->left), middle->key,
                          middle->value, Tree::make(Black, middle->right, key, value, right));
    }
    return Tree::make(Black, std::move(left), key, value, right);
}

Tree balanceRight(const Tree& left, std::int64_t key, std::int64_t value, Tree right) {
    if (isRed(right) && isRed(right->left)) {
        const Tree& middle = right->left;
        return Tree::make(Red, Tree::make(Black, left, key, value, middle->left), middle->key, middle->value,
                          Tree::make(Black, middle->right, right->key, right->value, right->right));
    }
    if (isRed(right) && isRed(right->right)) {
        return Tree::make(Red, Tree::make(Black, left, key, value, right->left), right->key, right->value,
                          blackened(right->right));
    }
    return Tree::make(Black, left, key, value, std::move(right));
}

Tree descend(const Tree& tree, std::int64_t key, std::int64_t value) {
    if (!tree) return Tree::make(Red, Tree(), key, value, Tree());
    if (key < tree->key) {
        Tree grown = descend(tree->left, key, value);
        if (tree->color == Black) return balanceLeft(std::move(grown), tree->key, tree->value, tree->right);
        return Tree::make(Red, std::move(grown), tree->key, tree->value, tree->right);
    }
    if (key > tree->key) {
        Tree grown = descend(tree->right, key, value);
        if (tree->color == Black) return balanceRight(tree->left, tree->key, tree->value, std::move(grown));
        return Tree::make(Red, tree->left, tree->key, tree->value, std::move(grown));
    }
    return Tree::make(tree->color, tree->left, key, value, tree->right);
}

Tree inserted(const Tree& tree, std::int64_t key, std::int64_t value) {
    Tree root = descend(tree, key, value);
    if (isRed(root)) return blackened(root);
    return root;
}

/// Weighs each value by its depth, so that the result depends on the tree's shape.
std::int64_t weight(const Tree& tree, std::int64_t depth) {
    return tree ? weight(tree->left, depth + 1) + tree->value * depth + weight(tree->right, depth + 1) : 0;
}

} // namespace

int main() {
    Tree tree;
    std::vector<Tree> versions;
    std::int64_t state = 1;
    for (std::int64_t i = 1; i <= Insertions; ++i) {
        state = state * 48271 % 2147483647;
        tree = inserted(tree, state % Keys, i);
        if (i % KeepEvery == 0) versions.push_back(tree);
    }

    std::int64_t checksum = 0;
    for (const Tree& version : versions) checksum += weight(version, 1);
    std::cout << checksum << '\n';
}

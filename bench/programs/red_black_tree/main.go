// Allocation with sharing: random keys go into a persistent red-black tree, of which some old versions are kept.
package main

import "fmt"

const (
	insertions = 600_000
	keys       = 50_000
	keepEvery  = 50_000
)

type color uint8

const (
	red color = iota
	black
)

type node struct {
	color      color
	left       *node
	key, value int
	right      *node
}

func isRed(tree *node) bool { return tree != nil && tree.color == red }

func blackened(tree *node) *node { return &node{black, tree.left, tree.key, tree.value, tree.right} }

func balanceLeft(left *node, key, value int, right *node) *node {
	switch {
	case isRed(left) && isRed(left.left):
		return &node{red, blackened(left.left), left.key, left.value, &node{black, left.right, key, value, right}}
	case isRed(left) && isRed(left.right):
		middle := left.right
		return &node{red, &node{black, left.left, left.key, left.value, middle.left}, middle.key, middle.value,
			&node{black, middle.right, key, value, right}}
	}
	return &node{black, left, key, value, right}
}

func balanceRight(left *node, key, value int, right *node) *node {
	switch {
	case isRed(right) && isRed(right.left):
		middle := right.left
		return &node{red, &node{black, left, key, value, middle.left}, middle.key, middle.value,
			&node{black, middle.right, right.key, right.value, right.right}}
	case isRed(right) && isRed(right.right):
		return &node{red, &node{black, left, key, value, right.left}, right.key, right.value, blackened(right.right)}
	}
	return &node{black, left, key, value, right}
}

func descend(tree *node, key, value int) *node {
	switch {
	case tree == nil:
		return &node{red, nil, key, value, nil}
	case key < tree.key:
		grown := descend(tree.left, key, value)
		if tree.color == black {
			return balanceLeft(grown, tree.key, tree.value, tree.right)
		}
		return &node{red, grown, tree.key, tree.value, tree.right}
	case key > tree.key:
		grown := descend(tree.right, key, value)
		if tree.color == black {
			return balanceRight(tree.left, tree.key, tree.value, grown)
		}
		return &node{red, tree.left, tree.key, tree.value, grown}
	}
	return &node{tree.color, tree.left, key, value, tree.right}
}

func inserted(tree *node, key, value int) *node {
	root := descend(tree, key, value)
	if isRed(root) {
		return blackened(root)
	}
	return root
}

// Weighs each value by its depth, so that the result depends on the tree's shape.
func weight(tree *node, depth int) int {
	if tree == nil {
		return 0
	}
	return weight(tree.left, depth+1) + tree.value*depth + weight(tree.right, depth+1)
}

func main() {
	var tree *node
	var versions []*node
	state := 1
	for i := 1; i <= insertions; i++ {
		state = state * 48271 % 2147483647
		tree = inserted(tree, state%keys, i)
		if i%keepEvery == 0 {
			versions = append(versions, tree)
		}
	}

	checksum := 0
	for _, version := range versions {
		checksum += weight(version, 1)
	}
	fmt.Println(checksum)
}

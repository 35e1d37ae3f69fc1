// Allocation: many short-lived trees are built and walked while a large one stays alive.
package main

import "fmt"

const maxDepth = 18

type node struct {
	left  *node
	value int
	right *node
}

// Every node has its own value, so that no two subtrees can be shared.
func build(depth, value int) *node {
	if depth == 0 {
		return nil
	}
	return &node{build(depth-1, 2*value), value, build(depth-1, 2*value+1)}
}

func total(tree *node) int {
	if tree == nil {
		return 0
	}
	return total(tree.left) + tree.value + total(tree.right)
}

func main() {
	longLived := build(maxDepth, 1)
	checksum := 0
	for depth := 4; depth <= maxDepth; depth++ {
		trees := 4 << (maxDepth - depth)
		for i := range trees {
			checksum += total(build(depth, i))
		}
	}
	fmt.Println(checksum + total(longLived))
}

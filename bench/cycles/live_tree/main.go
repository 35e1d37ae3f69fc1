package main

import "fmt"

type Node struct {
	key                 int64
	parent, left, right *Node
}

func insert(root *Node, key int64) *Node {
	for node := root; ; {
		link := &node.right
		if key < node.key {
			link = &node.left
		}
		if *link == nil {
			*link = &Node{key: key, parent: node}
			return *link
		}
		node = *link
	}
}

func depthOf(node *Node) (depth int64) {
	for ; node.parent != nil; node = node.parent {
		depth++
	}
	return depth
}

func main() {
	root := &Node{key: 1 << 30}
	var key, depths int64 = 1, 0
	for range 1_000_000 {
		key = key * 48271 % 2147483647
		depths += depthOf(insert(root, key))
	}
	fmt.Println(depths)
}

package main

import "fmt"

type Node struct {
	value int64
	other *Node
}

// The nodes and the closure escape through these, as they would in a real program.
var lastNode *Node
var lastFrom func(int) int64

func pair(value int64) int64 {
	first := &Node{value: value}
	first.other = &Node{value: 1, other: first}
	lastNode = first
	return first.value + first.other.value
}

func total(items []int64) int64 {
	var from func(int) int64
	from = func(i int) int64 {
		if i == len(items) {
			return 0
		}
		return items[i] + from(i+1)
	}
	lastFrom = from
	return from(0)
}

func main() {
	var sum int64
	for round := range int64(3_000_000) {
		items := make([]int64, 8)
		for i := range items {
			items[i] = round
		}
		sum += pair(round) + total(items)
	}
	fmt.Println(sum)
}

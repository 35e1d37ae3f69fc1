// Integer loops and recursion: counts the ways to place queens that do not attack each other.
package main

import "fmt"

const size = 13

func abs(n int) int {
	if n < 0 {
		return -n
	}
	return n
}

func isSafe(rank int, columns []int, column int) bool {
	for earlier := range rank {
		offset := columns[earlier] - column
		if offset == 0 || abs(offset) == rank-earlier {
			return false
		}
	}
	return true
}

func solutions(columns []int, rank int) int {
	if rank == size {
		return 1
	}
	count := 0
	for column := range size {
		if isSafe(rank, columns, column) {
			columns[rank] = column
			count += solutions(columns, rank+1)
		}
	}
	return count
}

func main() {
	columns := make([]int, size)
	total := 0
	// A first queen in the right half gives the mirror images of one in the left.
	for first := range (size + 1) / 2 {
		columns[0] = first
		images := 2
		if 2*first+1 == size {
			images = 1
		}
		total += images * solutions(columns, 1)
	}
	fmt.Println(total)
}

// A ten-way tree of goroutines with a million leaves, whose numbers are added up.
package main

import "fmt"

const branches, leaves = 10, 1_000_000

func skynet(result chan<- int, first, size int) {
	if size == 1 {
		result <- first
		return
	}
	share := size / branches
	children := make(chan int, branches)
	for branch := range branches {
		go skynet(children, first+branch*share, share)
	}
	sum := 0
	for range branches {
		sum += <-children
	}
	result <- sum
}

func main() {
	result := make(chan int, 1)
	go skynet(result, 0, leaves)
	fmt.Println(<-result)
}

// Two goroutines hand a number back and forth over unbuffered channels.
package main

import "fmt"

func main() {
	ping, pong := make(chan int), make(chan int)
	go func() {
		for ball := range ping {
			pong <- (ball*3 + 1) % 1_000_003
		}
	}()
	last := 0
	for round := range 2_000_000 {
		ping <- last + round
		last = <-pong
	}
	fmt.Println(last)
}

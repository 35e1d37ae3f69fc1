// Goroutines that only compute: each adds up the lengths of some Collatz chains.
package main

import "fmt"

func steps(from, to int) (total int) {
	for start := from; start < to; start++ {
		for n := start; n != 1; total++ {
			if n%2 == 0 {
				n /= 2
			} else {
				n = 3*n + 1
			}
		}
	}
	return total
}

func main() {
	results := make(chan int, 100)
	for batch := range 100 {
		go func() { results <- steps(batch*20_000+1, (batch+1)*20_000+1) }()
	}
	sum := 0
	for range 100 {
		sum += <-results
	}
	fmt.Println(sum)
}

// Strided stores into a flat list: the sieve of Eratosthenes, up to a different limit in each round.
package main

import "fmt"

const (
	firstLimit = 1_000_000
	rounds     = 150
)

func sumOfPrimes(limit int) int {
	composite := make([]bool, limit)
	total := 0
	for n := 2; n < limit; n++ {
		if composite[n] {
			continue
		}
		total += n
		for multiple := n * n; multiple < limit; multiple += n {
			composite[multiple] = true
		}
	}
	return total
}

func main() {
	checksum := 0
	for i := range rounds {
		checksum += sumOfPrimes(firstLimit + i*100)
	}
	fmt.Println(checksum)
}

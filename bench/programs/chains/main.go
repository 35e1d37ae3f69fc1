// The twin of chains of map, filter and fold. Go's library has none of them, so each chain is one loop.
package main

import "fmt"

const (
	saleCount = 100_000
	rounds    = 1000
	modulus   = 1_000_000_007
)

type sale struct{ region, units, price int }

func revenue(sales []sale, region, discount int) int {
	sum := 0
	for _, s := range sales {
		if s.region != region {
			sum += s.units * (s.price - discount)
		}
	}
	return sum
}

func mixedSquares(count, offset int) int {
	mixed := 0
	for n := range count {
		if square := n*n + offset; square%3 != 0 {
			mixed ^= square / 2
		}
	}
	return mixed
}

func main() {
	var sales []sale
	state := 1
	for range saleCount {
		state = state * 48271 % 2147483647
		sales = append(sales, sale{region: state % 8, units: state % 13, price: 100 + state%900})
	}

	checksum := 0
	for round := range rounds {
		checksum = (checksum*31 + revenue(sales, round%8, checksum%50)) % modulus
		checksum = (checksum*31 + mixedSquares(len(sales), checksum)) % modulus
	}
	fmt.Println(checksum)
}

// The library's sorts: plain integers, then records by a key with many ties.
package main

import (
	"cmp"
	"fmt"
	"slices"
)

const (
	count   = 2_000_000
	modulus = 1_000_000_007
)

type order struct{ id, price int }

func main() {
	var numbers []int
	var orders []order
	state := 1
	for id := range count {
		state = state * 48271 % 2147483647
		numbers = append(numbers, state)
		orders = append(orders, order{id: id, price: state % 10_000})
	}

	slices.Sort(numbers)
	slices.SortStableFunc(orders, func(a, b order) int { return cmp.Compare(a.price, b.price) })

	checksum := 0
	for _, number := range numbers {
		checksum = (checksum*31 + number) % modulus
	}
	for _, o := range orders {
		checksum = (checksum*31 + o.id) % modulus
	}
	fmt.Println(checksum)
}

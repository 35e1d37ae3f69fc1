// A hash table of integers: random keys are looked up, added to and removed.
package main

import "fmt"

const (
	operations = 12_000_000
	keys       = 200_000
)

func main() {
	balances := map[int]int{}
	state, found := 1, 0
	for i := range operations {
		state = state * 48271 % 2147483647
		account := state % keys * 7919
		switch i % 4 {
		case 0:
			balances[account] += i % 100
		case 1:
			delete(balances, account)
		default:
			found += balances[account]
		}
	}

	total := 0
	for _, balance := range balances {
		total += balance
	}
	fmt.Println(len(balances), found, total)
}

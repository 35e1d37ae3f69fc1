// A small stock report. The runner changes the batch number before each run, so that no cache has the result.
package main

import (
	"fmt"
	"sort"
)

const batch = 123456789

type item struct {
	name, shelf     string
	quantity, cents int
}

func worth(it item) int { return it.quantity * it.cents }

func stock() []item {
	var items []item
	shelves := []string{"north", "east", "south"}
	for i, name := range []string{"bolt", "hinge", "latch", "nail", "rivet", "screw", "washer"} {
		shelf := shelves[i%len(shelves)]
		items = append(items, item{name: name, shelf: shelf, quantity: 1 + batch%(i+11), cents: 15 * (i + 1)})
	}
	return items
}

func main() {
	fmt.Println("batch", batch)
	totals := map[string]int{}
	for _, it := range stock() {
		fmt.Printf("%s: %d at %d\n", it.name, it.quantity, it.cents)
		totals[it.shelf] += worth(it)
	}

	var shelves []string
	for shelf := range totals {
		shelves = append(shelves, shelf)
	}
	sort.Strings(shelves)
	for _, shelf := range shelves {
		fmt.Printf("%s holds %d\n", shelf, totals[shelf])
	}
}

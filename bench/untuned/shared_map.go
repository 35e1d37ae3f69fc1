// Two tasks read one large map, mostly its popular entries.

package main

import (
	"fmt"
	"strconv"
	"sync"
)

type Product struct {
	name  string
	tags  []string
	cents int
}

func main() {
	keys, catalogue := make([]string, 100000), map[string]Product{}
	for i := range keys {
		key := "sku" + strconv.Itoa(i)
		keys[i], catalogue[key] = key, Product{"name of " + key, []string{"new", key}, len(key)}
	}
	var group sync.WaitGroup
	var totals [2]int
	for w := range 2 {
		group.Add(1)
		go func() {
			defer group.Done()
			rng, total := Rng{uint64(w)}, 0
			for i := range 6000000 {
				limit := 100
				if i%16 == 0 {
					limit = 100000
				}
				if p, ok := catalogue[keys[rng.below(limit)]]; ok {
					total += p.cents + len(p.name) + len(p.tags[1])
				}
			}
			totals[w] = total
		}()
	}
	group.Wait()
	fmt.Println(totals[0] + totals[1])
}

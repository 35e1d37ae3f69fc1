// Batches of tiny tasks, joined one by one and in a group.

package main

import (
	"fmt"
	"sync"
	"sync/atomic"
)

func main() {
	total := 0
	var shared atomic.Int64
	for round := range 5000 {
		var group sync.WaitGroup
		results := make([]int, 100)
		for i := range 100 {
			group.Add(1)
			go func() {
				defer group.Done()
				results[i] = i * round
			}()
		}
		group.Wait()
		for _, r := range results {
			total += r
		}
		for i := range 100 {
			group.Add(1)
			go func() {
				defer group.Done()
				shared.Add(int64(i))
			}()
		}
		group.Wait()
	}
	fmt.Println(total, shared.Load())
}

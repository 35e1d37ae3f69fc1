// Eight tasks contend for one lock.

package main

import (
	"fmt"
	"sync"
)

func main() {
	var lock sync.Mutex
	var group sync.WaitGroup
	counts := make([]int, 64)
	for w := range 8 {
		group.Add(1)
		go func() {
			defer group.Done()
			for i := range 1500000 {
				lock.Lock()
				counts[(i+w)%64]++
				lock.Unlock()
			}
		}()
	}
	group.Wait()
	sum := 0
	for _, c := range counts {
		sum += c
	}
	fmt.Println(sum)
}

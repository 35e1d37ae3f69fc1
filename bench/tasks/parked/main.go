// A million goroutines have started and wait at once. Then all are let go.
package main

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

const count = 1_000_000

func main() {
	var started atomic.Int64
	var group sync.WaitGroup
	gate := make(chan struct{})
	for range count {
		group.Go(func() {
			started.Add(1)
			<-gate
		})
	}
	for started.Load() < count {
		runtime.Gosched()
	}
	close(gate)
	group.Wait()
	fmt.Println(started.Load())
}

// A hundred goroutines sleep again and again beside a load that never pauses. It prints how late the worst wake-up
// was, in microseconds. The argument names the load.
package main

import (
	"fmt"
	"os"
	"time"
)

func work(micros time.Duration) {
	for start := time.Now(); time.Since(start) < micros*time.Microsecond; {
	}
}

func answerEachOther() {
	ask, reply := make(chan int), make(chan int)
	go func() {
		for n := range ask {
			work(1000)
			reply <- n
		}
	}()
	go func() {
		for {
			ask <- 1
			<-reply
		}
	}()
}

func spawnNext() {
	go func() {
		work(1000)
		spawnNext()
	}()
}

func worstWakeUp() (worst int64) {
	for range 5 {
		start := time.Now()
		time.Sleep(50 * time.Millisecond)
		worst = max(worst, time.Since(start).Microseconds()-50_000)
	}
	return
}

func main() {
	results := make(chan int64, 100)
	for range 100 {
		go func() { results <- worstWakeUp() }()
	}
	time.Sleep(10 * time.Millisecond)
	switch os.Args[1] {
	case "answering":
		for range 4 {
			answerEachOther()
		}
	case "spawning":
		for range 4 {
			spawnNext()
		}
	default:
		for range 64 {
			go func() {
				for {
					work(1000)
				}
			}()
		}
	}
	var worst int64
	for range 100 {
		worst = max(worst, <-results)
	}
	fmt.Println(worst)
}

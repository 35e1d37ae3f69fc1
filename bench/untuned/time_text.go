// Writes times as RFC 3339 text and parses them again.

package main

import (
	"fmt"
	"time"
)

func main() {
	total := 0
	for i := range int64(600000) {
		text := time.Unix(1000000000+i*1777, 0).UTC().Format(time.RFC3339Nano)
		back, _ := time.Parse(time.RFC3339Nano, text)
		total += len(text) + back.Day()
	}
	fmt.Println(total)
}

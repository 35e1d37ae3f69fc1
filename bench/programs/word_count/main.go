// Strings and maps: lines of made-up words are built, split and counted.
package main

import (
	"fmt"
	"strings"
)

const (
	lines        = 250_000
	wordsPerLine = 12
)

func nextRandom(state *int) int {
	*state = *state * 48271 % 2147483647
	return *state
}

func makeLine(syllables []string, state *int) string {
	var line strings.Builder
	for i := range wordsPerLine {
		if i > 0 {
			line.WriteByte(' ')
		}
		for range 1 + nextRandom(state)%4 {
			line.WriteString(syllables[nextRandom(state)%len(syllables)])
		}
	}
	return line.String()
}

func main() {
	syllables := []string{"a", "ben", "cor", "di", "el", "fun", "gra", "ho", "ist", "ka", "lu", "ment"}
	state := 1
	counts := map[string]int{}
	for range lines {
		for _, word := range strings.Split(makeLine(syllables, &state), " ") {
			counts[word]++
		}
	}

	// A sum, because the twins iterate in different orders.
	checksum := 0
	for word, count := range counts {
		checksum += len(word) * count * count
	}
	fmt.Println(len(counts), checksum)
}

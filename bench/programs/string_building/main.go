// Short strings and numbers as text: the lines of a report are formatted, padded and joined.
package main

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	reports        = 4000
	linesPerReport = 1000
)

func padRight(text string, width int, fill string) string {
	return text + strings.Repeat(fill, max(width-len(text), 0))
}

func line(name string, id, cents int) string {
	label := name + "-" + strconv.Itoa(id)
	price := strconv.Itoa(cents/100) + "." + strconv.Itoa(cents/10%10) + strconv.Itoa(cents%10)
	return padRight(label, 16, ".") + " " + price + " EUR"
}

func main() {
	names := []string{"bolt", "nut", "washer", "bracket", "hinge", "spring", "rivet"}
	state, checksum := 1, 0
	for range reports {
		var lines []string
		for id := range linesPerReport {
			state = state * 48271 % 2147483647
			lines = append(lines, line(names[state%len(names)], id, state%1_000_000))
		}
		report := strings.Join(lines, "\n")
		checksum = (checksum*31 + len(report) + int(report[state%len(report)])) % 1_000_000_007
	}
	fmt.Println(checksum)
}

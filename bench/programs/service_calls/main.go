// Calls through an interface: the results so far decide which of two handlers prices the next batch.
package main

import "fmt"

const (
	batches   = 200_000
	batchSize = 1000
)

type tariff interface{ price(units int) int }

type flat struct{ rate int }

func (f *flat) price(units int) int { return units * f.rate }

type metered struct{ used int }

func (m *metered) price(units int) int {
	m.used += units
	return units + m.used&63
}

// Recursive, so that inlining alone does not reveal the handler.
func bill(t tariff, first, count int) int {
	if count > 64 {
		half := count / 2
		return bill(t, first, half) + bill(t, first+half, count-half)
	}
	total := 0
	for units := first; units < first+count; units++ {
		total += t.price(units)
	}
	return total
}

func main() {
	fixed, meter := &flat{rate: 3}, &metered{}
	checksum := 1
	for range batches {
		var chosen tariff = meter
		if checksum%2 == 0 {
			chosen = fixed
		}
		checksum = (checksum*31 + bill(chosen, checksum%1000, batchSize)) % 1_000_000_007
	}
	fmt.Println(checksum, meter.used)
}

// An interface with one implementation: a loop counts down a number that it can reach only through the interface.
package main

import "fmt"

const start = 500_000_000

type counter interface {
	get() int
	set(value int)
}

type cell struct{ value int }

func (c *cell) get() int      { return c.value }
func (c *cell) set(value int) { c.value = value }

// Mixes the numbers that it passes, so that no formula can replace the loop.
func countDown(c counter) int {
	mixed := 0
	for c.get() > 0 {
		value := c.get()
		mixed = (mixed + value) ^ (value >> 3)
		c.set(value - 1)
	}
	return mixed
}

func main() {
	c := &cell{value: start}
	mixed := countDown(c)
	fmt.Println(mixed, c.value)
}

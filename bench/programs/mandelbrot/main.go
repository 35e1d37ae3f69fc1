// Float arithmetic in a short loop: draws the Mandelbrot set into a list of bytes.
package main

import "fmt"

const (
	size     = 1400
	maxSteps = 255
)

func stepsToEscape(cx, cy float64) int {
	x, y := 0.0, 0.0
	steps := 0
	for steps < maxSteps && x*x+y*y <= 4 {
		x, y = x*x-y*y+cx, 2*x*y+cy
		steps++
	}
	return steps
}

func main() {
	pixels := make([]byte, 0, size*size)
	scale := 2.5 / size
	for line := range size {
		for column := range size {
			pixels = append(pixels, byte(stepsToEscape(float64(column)*scale-2, float64(line)*scale-1.25)))
		}
	}

	checksum := 0
	for _, pixel := range pixels {
		checksum = (checksum*31 + int(pixel)) % 1_000_000_007
	}
	fmt.Println(checksum)
}

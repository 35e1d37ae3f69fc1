// Nested float lists: a square matrix is multiplied by another again and again.
package main

import "fmt"

const (
	size   = 300
	rounds = 50
)

type matrix [][]float64

func zeros(n int) matrix {
	result := make(matrix, n)
	for i := range result {
		result[i] = make([]float64, n)
	}
	return result
}

// Each line adds up to about 1, so repeated products stay in range.
func patterned(stride int) matrix {
	result := zeros(size)
	for i := range size {
		for j := range size {
			result[i][j] = float64((i*stride+j*3)%17) / (8 * size)
		}
	}
	return result
}

func product(a, b matrix) matrix {
	result := zeros(len(a))
	for i, line := range result {
		for k, factor := range a[i] {
			for j, cell := range b[k] {
				line[j] += factor * cell
			}
		}
	}
	return result
}

func main() {
	current, multiplier := patterned(5), patterned(11)
	for range rounds {
		current = product(current, multiplier)
	}

	total := 0.0
	for _, line := range current {
		for _, cell := range line {
			total += cell
		}
	}
	fmt.Printf("%.9f\n", total)
}

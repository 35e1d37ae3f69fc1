// Division in nested loops: the largest singular value of a matrix that is given by a formula, by the power method.
package main

import (
	"fmt"
	"math"
	"slices"
)

const (
	size   = 2500
	rounds = 10
)

func entry(i, j int) float64 { return 1 / float64((i+j)*(i+j+1)/2+i+1) }

func times(vector []float64) []float64 {
	result := make([]float64, len(vector))
	for i := range vector {
		sum := 0.0
		for j := range vector {
			sum += entry(i, j) * vector[j]
		}
		result[i] = sum
	}
	return result
}

func timesTransposed(vector []float64) []float64 {
	result := make([]float64, len(vector))
	for i := range vector {
		sum := 0.0
		for j := range vector {
			sum += entry(j, i) * vector[j]
		}
		result[i] = sum
	}
	return result
}

func dot(a, b []float64) float64 {
	sum := 0.0
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func main() {
	u := slices.Repeat([]float64{1}, size)
	var v []float64
	for range rounds {
		v = timesTransposed(times(u))
		u = timesTransposed(times(v))
	}
	fmt.Printf("%.9f\n", math.Sqrt(dot(u, v)/dot(v, v)))
}

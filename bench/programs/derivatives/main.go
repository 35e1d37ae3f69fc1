// Allocation and matching: differentiates (x + k)^x again and again, and simplifies on the way.
package main

import "fmt"

const (
	formulas = 150
	order    = 7
)

type kind uint8

const (
	kindNumber kind = iota
	kindX
	kindSum
	kindProduct
	kindPower
	kindLn
)

type expr struct {
	kind        kind
	value       int
	left, right *expr
}

func number(value int) *expr { return &expr{kind: kindNumber, value: value} }

func (e *expr) is(value int) bool { return e.kind == kindNumber && e.value == value }

func sum(a, b *expr) *expr {
	switch {
	case a.kind == kindNumber && b.kind == kindNumber:
		return number(a.value + b.value)
	case a.is(0):
		return b
	case b.is(0):
		return a
	}
	return &expr{kind: kindSum, left: a, right: b}
}

func product(a, b *expr) *expr {
	switch {
	case a.kind == kindNumber && b.kind == kindNumber:
		return number(a.value * b.value)
	case a.is(0) || b.is(1):
		return a
	case b.is(0) || a.is(1):
		return b
	}
	return &expr{kind: kindProduct, left: a, right: b}
}

func power(base, exponent *expr) *expr {
	switch {
	case exponent.is(0):
		return number(1)
	case exponent.is(1):
		return base
	}
	return &expr{kind: kindPower, left: base, right: exponent}
}

func derivative(e *expr) *expr {
	a, b := e.left, e.right
	switch e.kind {
	case kindNumber:
		return number(0)
	case kindX:
		return number(1)
	case kindSum:
		return sum(derivative(a), derivative(b))
	case kindProduct:
		return sum(product(a, derivative(b)), product(b, derivative(a)))
	case kindPower:
		ofBase := product(product(b, derivative(a)), power(a, sum(b, number(-1))))
		return sum(ofBase, product(product(e, &expr{kind: kindLn, left: a}), derivative(b)))
	}
	return product(derivative(a), power(a, number(-1)))
}

// Adds up the leaves, with 1 for x.
func weight(e *expr) int {
	switch e.kind {
	case kindNumber:
		return e.value
	case kindX:
		return 1
	case kindLn:
		return weight(e.left)
	}
	return weight(e.left) + weight(e.right)
}

func main() {
	x := &expr{kind: kindX}
	checksum := 0
	for k := range formulas {
		e := power(sum(x, number(k)), x)
		for range order {
			e = derivative(e)
		}
		checksum += weight(e)
	}
	fmt.Println(checksum)
}

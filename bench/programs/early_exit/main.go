// Errors through recursion: a parser evaluates formulas, and leaves at a wrong character or a division by zero.
package main

import "fmt"

const (
	formulaCount = 1000
	rounds       = 2000
)

type failure struct{ position int }

func (f failure) Error() string { return fmt.Sprint("no value at ", f.position) }

type parser struct {
	text        string
	x, position int
}

func (p *parser) next() (byte, error) {
	if p.position == len(p.text) {
		return 0, failure{p.position}
	}
	p.position++
	return p.text[p.position-1], nil
}

func (p *parser) operand() (int, error) {
	symbol, err := p.next()
	switch {
	case err != nil:
		return 0, err
	case symbol >= '0' && symbol <= '9':
		return int(symbol - '0'), nil
	case symbol == 'x':
		return p.x, nil
	case symbol != '(':
		return 0, failure{p.position}
	}
	value, err := p.operation()
	if err != nil {
		return 0, err
	}
	closing, err := p.next()
	if err != nil {
		return 0, err
	}
	if closing != ')' {
		return 0, failure{p.position}
	}
	return value, nil
}

func (p *parser) operation() (int, error) {
	left, err := p.operand()
	if err != nil {
		return 0, err
	}
	symbol, err := p.next()
	if err != nil {
		return 0, err
	}
	right, err := p.operand()
	switch {
	case err != nil:
		return 0, err
	case symbol == '+':
		return left + right, nil
	case symbol == '-':
		return left - right, nil
	case symbol == '*':
		return left * right, nil
	case symbol == '/' && right != 0:
		return left / right, nil
	}
	return 0, failure{p.position}
}

func pick(choices string, state *int) string {
	*state = *state * 48271 % 2147483647
	return string(choices[*state%len(choices)])
}

func formula(depth int, state *int) string {
	if depth == 0 {
		return pick("123456789x123456789x123456789x123456789x?", state)
	}
	return "(" + formula(depth-1, state) + pick("+++--**/", state) + formula(depth-1, state) + ")"
}

func main() {
	state := 1
	var formulas []string
	for range formulaCount {
		formulas = append(formulas, formula(4, &state))
	}

	checksum, failures := 0, 0
	for round := range rounds {
		for _, text := range formulas {
			p := parser{text: text, x: round % 10}
			if value, err := p.operand(); err == nil {
				checksum += value % 1000
			} else {
				checksum += err.(failure).position
				failures++
			}
		}
	}
	fmt.Println(checksum, failures)
}

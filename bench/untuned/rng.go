// The same random numbers as rng.jdl gives.

package main

type Rng struct{ state uint64 }

func (r *Rng) below(limit int) int {
	r.state = r.state*6364136223846793005 + 1442695040888963407
	return int(r.state>>33) % limit
}

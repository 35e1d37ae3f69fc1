// Float structs in a list: a small cluster of stars moves under softened gravity.
package main

import (
	"fmt"
	"math"
)

const (
	stars     = 12
	steps     = 1_000_000
	softening = 0.05
)

type body struct {
	x, y, z    float64
	vx, vy, vz float64
	mass       float64
}

func cluster() []body {
	var bodies []body
	for i := range stars {
		x := float64(i*5%13) - 6
		y := float64(i*7%11) - 5
		z := float64(i%3) - 1
		bodies = append(bodies, body{x: x, y: y, z: z, vx: y * 0.1, vy: x * -0.1, mass: 1 + float64(i)/8})
	}
	return bodies
}

func advance(bodies []body, dt float64) {
	for i := range bodies {
		for j := i + 1; j < len(bodies); j++ {
			a, b := &bodies[i], &bodies[j]
			dx, dy, dz := b.x-a.x, b.y-a.y, b.z-a.z
			squared := dx*dx + dy*dy + dz*dz + softening
			scale := dt / (squared * math.Sqrt(squared))
			onFirst, onSecond := b.mass*scale, a.mass*scale
			a.vx += dx * onFirst
			a.vy += dy * onFirst
			a.vz += dz * onFirst
			b.vx -= dx * onSecond
			b.vy -= dy * onSecond
			b.vz -= dz * onSecond
		}
	}
	for i := range bodies {
		b := &bodies[i]
		b.x += b.vx * dt
		b.y += b.vy * dt
		b.z += b.vz * dt
	}
}

func kineticEnergy(bodies []body) float64 {
	total := 0.0
	for _, b := range bodies {
		total += 0.5 * b.mass * (b.vx*b.vx + b.vy*b.vy + b.vz*b.vz)
	}
	return total
}

func main() {
	bodies := cluster()
	for range steps {
		advance(bodies, 0.001)
	}
	fmt.Printf("%.9f\n", kineticEnergy(bodies))
}

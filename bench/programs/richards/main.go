// Shared objects and dynamic calls: after Martin Richards's model of an operating system, in which tasks pass packets.
package main

import "fmt"

const (
	ticks    = 6_000_000
	dataSize = 4
)

// The tasks, by rising priority.
const (
	idle = iota
	worker
	handlerA
	handlerB
	deviceA
	deviceB
)

type kind uint8

const (
	workPacket kind = iota
	devicePacket
)

type packet struct {
	kind  kind
	task  int // where it goes to, and after that where it came from
	datum int
	data  [dataSize]int
	next  *packet
}

type queue struct{ first *packet }

func (q *queue) push(p *packet) {
	end := &q.first
	for *end != nil {
		end = &(*end).next
	}
	*end = p
}

func (q *queue) pop() *packet {
	p := q.first
	if p != nil {
		q.first, p.next = p.next, nil
	}
	return p
}

type behaviour interface {
	// Gives the task to run next.
	step(s *scheduler, p *packet) *task
}

type task struct {
	id                int
	behaviour         behaviour
	lower             *task
	inbox             queue
	isWaiting, isHeld bool
}

type scheduler struct {
	tasks                []*task
	current, sent, holds int
}

func (s *scheduler) add(b behaviour, packets ...*packet) {
	t := &task{id: len(s.tasks), behaviour: b}
	if t.id != idle {
		t.lower, t.isWaiting = s.tasks[t.id-1], true
	}
	for _, p := range packets {
		t.inbox.push(p)
	}
	s.tasks = append(s.tasks, t)
}

func (s *scheduler) schedule() {
	for t := s.tasks[len(s.tasks)-1]; t != nil; {
		if t.isHeld || (t.isWaiting && t.inbox.first == nil) {
			t = t.lower
			continue
		}
		var p *packet
		if t.isWaiting {
			p = t.inbox.pop()
		}
		t.isWaiting = false
		s.current = t.id
		t = t.behaviour.step(s, p)
	}
}

func (s *scheduler) wait() *task {
	t := s.tasks[s.current]
	t.isWaiting = true
	return t
}

func (s *scheduler) hold() *task {
	t := s.tasks[s.current]
	s.holds++
	t.isHeld = true
	return t.lower
}

func (s *scheduler) release(id int) *task {
	s.tasks[id].isHeld = false
	return s.tasks[max(id, s.current)]
}

func (s *scheduler) send(p *packet) *task {
	target := s.tasks[p.task]
	s.sent++
	p.task = s.current
	target.inbox.push(p)
	return s.tasks[max(target.id, s.current)]
}

type idling struct{ ticks, bits int }

func (i *idling) step(s *scheduler, _ *packet) *task {
	i.ticks--
	if i.ticks == 0 {
		return s.hold()
	}
	if i.bits&1 == 0 {
		i.bits >>= 1
		return s.release(deviceA)
	}
	i.bits = i.bits>>1 ^ 0xd008
	return s.release(deviceB)
}

type working struct{ handler, letter int }

func (w *working) step(s *scheduler, p *packet) *task {
	if p == nil {
		return s.wait()
	}
	if w.handler == handlerA {
		w.handler = handlerB
	} else {
		w.handler = handlerA
	}
	p.task, p.datum = w.handler, 0
	for i := range p.data {
		w.letter++
		if w.letter > 26 {
			w.letter = 1
		}
		p.data[i] = w.letter
	}
	return s.send(p)
}

type handling struct{ work, carriers queue }

func (h *handling) step(s *scheduler, p *packet) *task {
	if p != nil && p.kind == workPacket {
		h.work.push(p)
	} else if p != nil {
		h.carriers.push(p)
	}
	work := h.work.first
	if work == nil {
		return s.wait()
	}
	if work.datum == dataSize {
		return s.send(h.work.pop())
	}
	carrier := h.carriers.pop()
	if carrier == nil {
		return s.wait()
	}
	carrier.datum = work.data[work.datum]
	work.datum++
	return s.send(carrier)
}

type printing struct {
	pending *packet
	total   int
}

func (d *printing) step(s *scheduler, p *packet) *task {
	if p != nil {
		d.total += p.datum
		d.pending = p
		return s.hold()
	}
	if d.pending == nil {
		return s.wait()
	}
	p, d.pending = d.pending, nil
	return s.send(p)
}

func packets(count int, k kind, task int) []*packet {
	made := make([]*packet, count)
	for i := range made {
		made[i] = &packet{kind: k, task: task}
	}
	return made
}

func main() {
	var s scheduler
	var first, second printing
	s.add(&idling{ticks: ticks, bits: 1})
	s.add(&working{handler: handlerA}, packets(2, workPacket, worker)...)
	s.add(&handling{}, packets(3, devicePacket, deviceA)...)
	s.add(&handling{}, packets(3, devicePacket, deviceB)...)
	s.add(&first)
	s.add(&second)
	s.schedule()
	fmt.Println(s.sent, s.holds, first.total, second.total)
}

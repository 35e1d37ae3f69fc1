package main

import "fmt"

const capacity = 50_000

type Entry struct {
	key            int64
	previous, next *Entry
}

func unlink(entry *Entry) {
	entry.previous.next = entry.next
	entry.next.previous = entry.previous
}

func putFirst(ring, entry *Entry) {
	entry.previous = ring
	entry.next = ring.next
	ring.next.previous = entry
	ring.next = entry
}

func main() {
	ring := &Entry{key: -1}
	ring.previous, ring.next = ring, ring
	entries := map[int64]*Entry{}
	var random, hits int64 = 1, 0
	for range 5_000_000 {
		random = random * 48271 % 2147483647
		key := random % (2 * capacity)
		if entry, isKnown := entries[key]; isKnown {
			hits++
			unlink(entry)
			putFirst(ring, entry)
			continue
		}
		if len(entries) == capacity {
			oldest := ring.previous
			unlink(oldest)
			delete(entries, oldest.key)
		}
		entry := &Entry{key: key}
		putFirst(ring, entry)
		entries[key] = entry
	}
	fmt.Println(hits)
}

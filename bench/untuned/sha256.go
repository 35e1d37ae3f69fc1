// A chain of SHA-256 hashes of 32 bytes, then hashes of a megabyte.

package main

import (
	"crypto/sha256"
	"fmt"
)

func main() {
	digest := sha256.Sum256([]byte("seed"))
	for range 999999 {
		digest = sha256.Sum256(digest[:])
	}
	block := make([]byte, 1<<20)
	for i := range block {
		block[i] = digest[i%32]
	}
	for i := range 100 {
		digest = sha256.Sum256(block)
		block[i] = digest[0]
	}
	fmt.Printf("%x\n", digest)
}

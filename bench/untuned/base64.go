// Encodes a megabyte as Base64 and decodes it again.

package main

import (
	"encoding/base64"
	"fmt"
)

func main() {
	rng := Rng{27}
	data := make([]byte, 1000000)
	for i := range data {
		data[i] = byte(rng.below(256))
	}
	total := 0
	for i := range 50 {
		data[i] = byte(i)
		text := base64.StdEncoding.EncodeToString(data)
		back, _ := base64.StdEncoding.DecodeString(text)
		total += len(text) + int(back[i*999])
	}
	fmt.Println(total)
}

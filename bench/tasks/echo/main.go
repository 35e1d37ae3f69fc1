// An echo server on a free port of the loopback interface. It prints its address.
package main

import (
	"fmt"
	"log"
	"net"
)

func echo(stream net.Conn) {
	defer stream.Close()
	buffer := make([]byte, 4096)
	for {
		count, err := stream.Read(buffer)
		if err != nil {
			return
		}
		if _, err := stream.Write(buffer[:count]); err != nil {
			return
		}
	}
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listener.Addr())
	for {
		stream, err := listener.Accept()
		if err != nil {
			log.Fatal(err)
		}
		go echo(stream)
	}
}

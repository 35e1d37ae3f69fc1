// The twin of examples/http_bench, with the same timeouts and limits.
package main

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"time"
)

type greeting struct {
	Message string `json:"message"`
}

// Shared, so that setting the header allocates nothing.
var (
	textType = []string{"text/plain; charset=utf-8"}
	jsonType = []string{"application/json"}
)

func main() {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /plaintext", func(out http.ResponseWriter, _ *http.Request) {
		out.Header()["Content-Type"] = textType
		io.WriteString(out, "Hello, World!")
	})
	routes.HandleFunc("GET /json", func(out http.ResponseWriter, _ *http.Request) {
		body, err := json.Marshal(greeting{Message: "Hello, World!"})
		if err != nil {
			http.Error(out, "Internal Server Error", http.StatusInternalServerError)
			return
		}
		out.Header()["Content-Type"] = jsonType
		out.Write(body)
	})
	routes.HandleFunc("POST /echo", func(out http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(out, request.Body, 8<<20))
		if err != nil {
			http.Error(out, "Bad Request", http.StatusBadRequest)
			return
		}
		out.Header()["Content-Type"] = request.Header["Content-Type"]
		out.Write(body)
	})
	server := http.Server{
		Addr:              "127.0.0.1:" + os.Getenv("PORT"),
		Handler:           routes,
		MaxHeaderBytes:    16 << 10,
		ReadHeaderTimeout: 10 * time.Second,
		WriteTimeout:      60 * time.Second,
		IdleTimeout:       60 * time.Second,
	}
	log.Fatal(server.ListenAndServe())
}

// Pages of users, as a web service would send them, are encoded again and again.
package main

import (
	"encoding/json"
	"fmt"
	"log"
)

const pageCount, usersPerPage, rounds = 40, 50, 400

type Address struct {
	Street     string  `json:"street"`
	City       string  `json:"city"`
	PostalCode string  `json:"postalCode"`
	Latitude   float64 `json:"latitude"`
	Longitude  float64 `json:"longitude"`
}

type Order struct {
	ID        int64   `json:"id"`
	Product   string  `json:"product"`
	Quantity  int32   `json:"quantity"`
	Price     float64 `json:"price"`
	IsShipped bool    `json:"isShipped"`
}

type User struct {
	ID       int64    `json:"id"`
	Name     string   `json:"name"`
	Email    string   `json:"email"`
	Nickname *string  `json:"nickname,omitempty"`
	Age      int32    `json:"age"`
	IsActive bool     `json:"isActive"`
	Score    float64  `json:"score"`
	About    string   `json:"about"`
	Tags     []string `json:"tags"`
	Address  Address  `json:"address"`
	Orders   []Order  `json:"orders"`
}

type Page struct {
	Number     int64   `json:"number"`
	NextCursor *string `json:"nextCursor,omitempty"`
	Users      []User  `json:"users"`
}

var (
	names  = []string{"Ada", "Grace", "Edsger", "Barbara", "Niklaus", "Zoë", "Donald", "Margaret"}
	cities = []string{"Lisbon", "München", "San Francisco", "Oslo", "東京", "Buenos Aires"}
	words  = []string{"lamp", "walnut", "compiler", "tea", "mountain", "bicycle", "notebook", "garden", "violin", "map"}
)

var state int64 = 1

func below(limit int64) int64 {
	state = state * 48271 % 2147483647
	return state % limit
}

func pick(choices []string) string { return choices[below(int64(len(choices)))] }

// Never whole, since the twin would then write a ".0".
func fraction(limit, unit int64) float64 { return float64(below(limit*unit)|1) / float64(unit) }

func makeOrder() Order {
	return Order{
		ID:        1_700_000_000_000 + below(1_000_000_000),
		Product:   pick(words) + " " + pick(words),
		Quantity:  int32(1 + below(20)),
		Price:     fraction(500, 100),
		IsShipped: below(4) > 0,
	}
}

func makeUser() User {
	user := User{About: "Likes", Tags: []string{}, Orders: []Order{}}
	for range 4 + below(20) {
		user.About += " " + pick(words)
	}
	if below(4) == 0 {
		user.About += ".\nSays \"hello\"."
	}
	for range below(5) {
		user.Tags = append(user.Tags, pick(words))
	}
	for range below(7) {
		user.Orders = append(user.Orders, makeOrder())
	}
	user.ID = below(10_000_000)
	user.Name = pick(names) + " " + pick(names)
	user.Email = fmt.Sprintf("%s%d@example.com", pick(words), below(1000))
	if below(2) == 0 {
		nickname := pick(words)
		user.Nickname = &nickname
	}
	user.Age = int32(18 + below(70))
	user.IsActive = below(2) == 0
	// This one takes all 16 or 17 digits.
	user.Score = fraction(100, 9_998)
	user.Address = Address{
		Street:     fmt.Sprintf("%d %s street", 1+below(200), pick(words)),
		City:       pick(cities),
		PostalCode: fmt.Sprint(10_000 + below(90_000)),
		Latitude:   fraction(90, 1_000_000),
		Longitude:  -fraction(180, 1_000_000),
	}
	return user
}

func makePages() []Page {
	pages := make([]Page, pageCount)
	for number := range pages {
		cursor := fmt.Sprintf("page-%d", number+1)
		pages[number] = Page{Number: int64(number), NextCursor: &cursor}
		for range usersPerPage {
			pages[number].Users = append(pages[number].Users, makeUser())
		}
	}
	return pages
}

func encode(page *Page) []byte {
	text, err := json.Marshal(page)
	if err != nil {
		log.Fatal(err)
	}
	return text
}

func main() {
	pages := makePages()
	size, checksum := 0, 0
	for round := range rounds {
		for index := range pages {
			text := encode(&pages[index])
			size += len(text)
			// Each round looks at other bytes, and together they see all.
			for offset := round; offset < len(text); offset += rounds {
				checksum += offset * int(text[offset])
			}
		}
	}
	fmt.Println(size, checksum)
}

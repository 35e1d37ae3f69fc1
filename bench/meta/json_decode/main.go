// Pages of users, as a web service would receive them, are decoded again and again.
package main

import (
	"encoding/json"
	"fmt"
	"log"
)

const pageCount, usersPerPage, rounds = 40, 50, 100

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

func toInt(flag bool) int64 {
	if flag {
		return 1
	}
	return 0
}

func checksumOf(user *User) int64 {
	address := &user.Address
	sum := user.ID + int64(user.Age) + toInt(user.IsActive) + int64(user.Score*1e12)
	sum += int64(len(user.Name) + len(user.Email) + len(user.About))
	if user.Nickname != nil {
		sum += int64(len(*user.Nickname))
	}
	sum += int64(len(address.Street) + len(address.City) + len(address.PostalCode))
	sum += int64(address.Latitude*1e6) + int64(address.Longitude*1e6)
	for _, label := range user.Tags {
		sum += int64(len(label))
	}
	for _, order := range user.Orders {
		sum += order.ID + int64(len(order.Product)) + int64(order.Quantity) + toInt(order.IsShipped)
		sum += int64(order.Price * 100)
	}
	return sum
}

func main() {
	var texts [][]byte
	for _, page := range makePages() {
		texts = append(texts, encode(&page))
	}
	size, checksum := 0, int64(0)
	for range rounds {
		for _, text := range texts {
			size += len(text)
			var page Page
			if err := json.Unmarshal(text, &page); err != nil {
				log.Fatal(err)
			}
			for index := range page.Users {
				checksum = (checksum + checksumOf(&page.Users[index])) % 1_000_000_007
			}
		}
	}
	fmt.Println(size, checksum)
}

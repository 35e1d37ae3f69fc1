// The library's sorts: plain integers, then records by a key with many ties.

// The stable_sort of libstdc++ 12 calls a function that the library itself deprecates.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <algorithm>
#pragma GCC diagnostic pop

#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cstdint>
#include <iostream>
#include <vector>

namespace {

constexpr std::int64_t Count = 2'000'000;
constexpr std::int64_t Modulus = 1'000'000'007;

struct Order {
    std::int64_t id;
    std::int64_t price;
};

} // namespace

int main() {
    std::vector<std::int64_t> numbers;
    std::vector<Order> orders;
    numbers.reserve(Count);
    orders.reserve(Count);
    std::int64_t state = 1;
    for (std::int64_t id = 0; id < Count; ++id) {
        state = state * 48271 % 2147483647;
        numbers.push_back(state);
        orders.push_back({.id = id, .price = state % 10'000});
    }

    boost::sort::pdqsort(numbers.begin(), numbers.end());
    std::ranges::stable_sort(orders, {}, &Order::price);

    std::int64_t checksum = 0;
    for (const std::int64_t number : numbers) {
        checksum = (checksum * 31 + number) % Modulus;
    }
    for (const Order& order : orders) {
        checksum = (checksum * 31 + order.id) % Modulus;
    }
    std::cout << checksum << '\n';
}

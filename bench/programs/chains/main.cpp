// Closures passed to the library: chains of views over records, and over a range. Views build no lists in between.

#include <cstdint>
#include <functional>
#include <iostream>
#include <numeric>
#include <ranges>
#include <vector>

namespace {

constexpr int Sales = 100'000;
constexpr int Rounds = 1000;
constexpr std::int64_t Modulus = 1'000'000'007;

using std::views::filter, std::views::iota, std::views::transform;

struct Sale {
    std::int64_t region;
    std::int64_t units;
    std::int64_t price;
};

std::int64_t revenue(const std::vector<Sale>& sales, std::int64_t region, std::int64_t discount) {
    auto amounts = sales | filter([=](const Sale& sale) { return sale.region != region; }) |
                   transform([=](const Sale& sale) { return sale.units * (sale.price - discount); });
    return std::accumulate(amounts.begin(), amounts.end(), std::int64_t{0});
}

std::int64_t mixedSquares(std::int64_t count, std::int64_t offset) {
    auto halves = iota(std::int64_t{0}, count) | transform([=](std::int64_t n) { return n * n + offset; }) |
                  filter([](std::int64_t n) { return n % 3 != 0; }) | transform([](std::int64_t n) { return n / 2; });
    return std::accumulate(halves.begin(), halves.end(), std::int64_t{0}, std::bit_xor());
}

} // namespace

int main() {
    std::vector<Sale> sales;
    std::int64_t state = 1;
    for (int i = 0; i < Sales; ++i) {
        state = state * 48271 % 2147483647;
        sales.push_back({.region = state % 8, .units = state % 13, .price = 100 + state % 900});
    }

    std::int64_t checksum = 0;
    for (int round = 0; round < Rounds; ++round) {
        checksum = (checksum * 31 + revenue(sales, round % 8, checksum % 50)) % Modulus;
        checksum = (checksum * 31 + mixedSquares(std::ssize(sales), checksum)) % Modulus;
    }
    std::cout << checksum << '\n';
}

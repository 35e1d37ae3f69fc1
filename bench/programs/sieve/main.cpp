// Strided stores into a flat list: the sieve of Eratosthenes, up to a different limit in each round.

#include <cstdint>
#include <iostream>
#include <vector>

namespace {

constexpr std::int64_t FirstLimit = 1'000'000;
constexpr std::int64_t Rounds = 150;

std::int64_t sumOfPrimes(std::int64_t limit) {
    // A byte for each flag, as in JDL; std::vector<bool> would pack them.
    std::vector<std::uint8_t> composite(limit);
    std::int64_t total = 0;
    for (std::int64_t n = 2; n < limit; ++n) {
        if (composite[n] != 0) {
            continue;
        }
        total += n;
        for (std::int64_t multiple = n * n; multiple < limit; multiple += n) {
            composite[multiple] = 1;
        }
    }
    return total;
}

} // namespace

int main() {
    std::int64_t checksum = 0;
    for (std::int64_t i = 0; i < Rounds; ++i) {
        checksum += sumOfPrimes(FirstLimit + i * 100);
    }
    std::cout << checksum << '\n';
}

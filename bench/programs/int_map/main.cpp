// A hash table of integers: random keys are looked up, added to and removed.

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <iostream>

namespace {

constexpr std::int64_t Operations = 12'000'000;
constexpr std::int64_t Keys = 200'000;

} // namespace

int main() {
    boost::unordered_flat_map<std::int64_t, std::int64_t> balances;
    std::int64_t state = 1;
    std::int64_t found = 0;
    for (std::int64_t i = 0; i < Operations; ++i) {
        state = state * 48271 % 2147483647;
        const std::int64_t account = state % Keys * 7919;
        switch (i % 4) {
        case 0: balances[account] += i % 100; break;
        case 1: balances.erase(account); break;
        default:
            if (const auto entry = balances.find(account); entry != balances.end()) found += entry->second;
        }
    }

    std::int64_t total = 0;
    for (const auto& [account, balance] : balances) total += balance;
    std::cout << balances.size() << ' ' << found << ' ' << total << '\n';
}

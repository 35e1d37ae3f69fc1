// Integer loops and recursion: counts the ways to place queens that do not attack each other.

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <vector>

namespace {

constexpr std::int64_t Size = 13;

bool isSafe(std::int64_t rank, const std::vector<std::int64_t>& columns, std::int64_t column) {
    for (std::int64_t earlier = 0; earlier < rank; ++earlier) {
        const std::int64_t offset = columns[earlier] - column;
        if (offset == 0 || std::abs(offset) == rank - earlier) {
            return false;
        }
    }
    return true;
}

std::int64_t solutions(std::vector<std::int64_t>& columns, std::int64_t rank) {
    if (rank == Size) {
        return 1;
    }
    std::int64_t count = 0;
    for (std::int64_t column = 0; column < Size; ++column) {
        if (isSafe(rank, columns, column)) {
            columns[rank] = column;
            count += solutions(columns, rank + 1);
        }
    }
    return count;
}

} // namespace

int main() {
    std::vector<std::int64_t> columns(Size);
    std::int64_t total = 0;
    // A first queen in the right half gives the mirror images of one in the left.
    for (std::int64_t first = 0; first < (Size + 1) / 2; ++first) {
        columns[0] = first;
        const std::int64_t images = 2 * first + 1 == Size ? 1 : 2;
        total += images * solutions(columns, 1);
    }
    std::cout << total << '\n';
}

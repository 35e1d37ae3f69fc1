// The results so far decide which of two handlers prices the next batch. The handler is a template parameter, so its
// calls cost nothing.

#include <cstdint>
#include <iostream>

namespace {

constexpr int Batches = 200'000;
constexpr std::int64_t BatchSize = 1000;

class Flat {
public:
    explicit Flat(std::int64_t rate) : rate_(rate) {}
    [[nodiscard]] std::int64_t price(std::int64_t units) const { return units * rate_; }

private:
    std::int64_t rate_;
};

class Metered {
public:
    std::int64_t price(std::int64_t units) {
        used_ += units;
        return units + (used_ & 63);
    }
    [[nodiscard]] std::int64_t used() const { return used_; }

private:
    std::int64_t used_ = 0;
};

template <typename Tariff> std::int64_t bill(Tariff& tariff, std::int64_t first, std::int64_t count) {
    if (count > 64) {
        const std::int64_t half = count / 2;
        // Named, because the operands of + may run in either order.
        const std::int64_t lower = bill(tariff, first, half);
        return lower + bill(tariff, first + half, count - half);
    }
    std::int64_t total = 0;
    for (std::int64_t units = first; units < first + count; ++units) {
        total += tariff.price(units);
    }
    return total;
}

} // namespace

int main() {
    Flat flat(3);
    Metered metered;
    std::int64_t checksum = 1;
    for (int i = 0; i < Batches; ++i) {
        const std::int64_t first = checksum % 1000;
        const std::int64_t cost = checksum % 2 == 0 ? bill(flat, first, BatchSize) : bill(metered, first, BatchSize);
        checksum = (checksum * 31 + cost) % 1'000'000'007;
    }
    std::cout << checksum << ' ' << metered.used() << '\n';
}

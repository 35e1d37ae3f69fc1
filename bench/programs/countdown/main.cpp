// A loop counts down a number that it can reach only through a counter. That is a template parameter, so its calls
// cost nothing.

#include <cstdint>
#include <iostream>

namespace {

constexpr std::int64_t Start = 500'000'000;

class Cell {
public:
    explicit Cell(std::int64_t value) : value_(value) {}
    [[nodiscard]] std::int64_t get() const { return value_; }
    void set(std::int64_t value) { value_ = value; }

private:
    std::int64_t value_;
};

/// Mixes the numbers that it passes, so that no formula can replace the loop.
template <typename Counter> std::int64_t countDown(Counter& counter) {
    std::int64_t mixed = 0;
    while (counter.get() > 0) {
        const std::int64_t value = counter.get();
        mixed = (mixed + value) ^ (value >> 3);
        counter.set(value - 1);
    }
    return mixed;
}

} // namespace

int main() {
    Cell cell(Start);
    const std::int64_t mixed = countDown(cell);
    std::cout << mixed << ' ' << cell.get() << '\n';
}

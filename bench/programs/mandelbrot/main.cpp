// Float arithmetic in a short loop: draws the Mandelbrot set into a list of bytes.

#include <cstdint>
#include <iostream>
#include <vector>

namespace {

constexpr std::int64_t Size = 1400;
constexpr int MaxSteps = 255;

int stepsToEscape(double cx, double cy) {
    double x = 0.0;
    double y = 0.0;
    int steps = 0;
    while (steps < MaxSteps && x * x + y * y <= 4.0) {
        const double nextX = x * x - y * y + cx;
        y = 2.0 * x * y + cy;
        x = nextX;
        ++steps;
    }
    return steps;
}

} // namespace

int main() {
    std::vector<std::uint8_t> pixels;
    pixels.reserve(Size * Size);
    const double scale = 2.5 / Size;
    for (int line = 0; line < Size; ++line) {
        for (int column = 0; column < Size; ++column) {
            pixels.push_back(stepsToEscape(column * scale - 2.0, line * scale - 1.25));
        }
    }

    std::int64_t checksum = 0;
    for (const std::uint8_t pixel : pixels) checksum = (checksum * 31 + pixel) % 1'000'000'007;
    std::cout << checksum << '\n';
}

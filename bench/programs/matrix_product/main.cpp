// Nested float lists: a square matrix is multiplied by another again and again.

#include <cstddef>
#include <iomanip>
#include <iostream>
#include <vector>

namespace {

constexpr std::size_t Size = 300;
constexpr int Rounds = 50;

using Matrix = std::vector<std::vector<double>>;

/// Each line adds up to about 1, so repeated products stay in range.
Matrix patterned(std::size_t stride) {
    Matrix matrix(Size, std::vector<double>(Size));
    for (std::size_t i = 0; i < Size; ++i) {
        for (std::size_t j = 0; j < Size; ++j) {
            matrix[i][j] = static_cast<double>((i * stride + j * 3) % 17) / static_cast<double>(8 * Size);
        }
    }
    return matrix;
}

// NOLINTNEXTLINE(bugprone-easily-swappable-parameters): both factors of a product have one type
Matrix product(const Matrix& a, const Matrix& b) {
    const std::size_t n = a.size();
    Matrix result(n, std::vector<double>(n));
    for (std::size_t i = 0; i < n; ++i) {
        for (std::size_t k = 0; k < n; ++k) {
            const double factor = a[i][k];
            for (std::size_t j = 0; j < n; ++j) {
                result[i][j] += factor * b[k][j];
            }
        }
    }
    return result;
}

} // namespace

int main() {
    Matrix matrix = patterned(5);
    const Matrix multiplier = patterned(11);
    for (int i = 0; i < Rounds; ++i) {
        matrix = product(matrix, multiplier);
    }

    double total = 0.0;
    for (const auto& line : matrix) {
        for (const double cell : line) {
            total += cell;
        }
    }
    std::cout << std::fixed << std::setprecision(9) << total << '\n';
}

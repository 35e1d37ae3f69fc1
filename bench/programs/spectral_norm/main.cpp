// Division in nested loops: the largest singular value of a matrix that is given by a formula, by the power method.

#include <cmath>
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <vector>

namespace {

constexpr std::int64_t Size = 2500;
constexpr int Rounds = 10;

using Vector = std::vector<double>;

double entry(std::int64_t i, std::int64_t j) {
    const std::int64_t divisor = (i + j) * (i + j + 1) / 2 + i + 1;
    return 1.0 / static_cast<double>(divisor);
}

Vector times(const Vector& vector) {
    Vector result(vector.size());
    for (std::int64_t i = 0; i < std::ssize(vector); ++i) {
        double sum = 0.0;
        for (std::int64_t j = 0; j < std::ssize(vector); ++j) sum += entry(i, j) * vector[j];
        result[i] = sum;
    }
    return result;
}

Vector timesTransposed(const Vector& vector) {
    Vector result(vector.size());
    for (std::int64_t i = 0; i < std::ssize(vector); ++i) {
        double sum = 0.0;
        for (std::int64_t j = 0; j < std::ssize(vector); ++j) sum += entry(j, i) * vector[j];
        result[i] = sum;
    }
    return result;
}

double dot(const Vector& a, const Vector& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

} // namespace

int main() {
    Vector u(Size, 1.0);
    Vector v;
    for (int i = 0; i < Rounds; ++i) {
        v = timesTransposed(times(u));
        u = timesTransposed(times(v));
    }
    std::cout << std::fixed << std::setprecision(9) << std::sqrt(dot(u, v) / dot(v, v)) << '\n';
}

// The intrinsics that compute with, print and read floats.

#include "runtime-rt/intrinsics.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <dragonbox/dragonbox.h>
#include <fast_float/fast_float.h>
#include <string_view>

namespace jade::rt {
namespace {

double real(uint64_t bits) { return std::bit_cast<double>(bits); }
uint64_t word(double value) { return std::bit_cast<uint64_t>(value); }

char* append(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

/// Writes `significand * 10^exponent`: plainly from 1e-4 up to below 1e16, else with an exponent.
char* appendDecimal(char* out, uint64_t significand, int exponent) {
    std::array<char, 20> buffer{};
    char* first = buffer.end();
    for (; significand != 0; significand /= 10) *--first = static_cast<char>('0' + significand % 10);
    auto count = static_cast<int>(buffer.end() - first);
    int point = count + exponent;

    if (point < -3 || point > 16) {
        *out++ = *first++;
        if (count > 1) out = std::copy(first, buffer.end(), append(out, "."));
        return out + std::snprintf(out, sizeof "e+308", "e%+03d", point - 1);
    }
    if (point <= 0) return std::copy(first, buffer.end(), std::fill_n(append(out, "0."), -point, '0'));
    if (exponent >= 0) return append(std::fill_n(std::copy(first, buffer.end(), out), exponent, '0'), ".0");
    return std::copy(first + point, buffer.end(), append(std::copy_n(first, point, out), "."));
}

// Within these limits, a number times 10^digits fits in 64 bits.
constexpr double EverydayLimit = 1e10;
constexpr int64_t MostEverydayDigits = 9;
/// A sign, eleven digits and the point.
constexpr int64_t LongestEverydayText = 13;

/// `magnitude * 10^digits`, rounded exactly, with a tie going to the even number.
uint64_t scaledAndRounded(double magnitude, int64_t digits) {
    constexpr int SignificandBits = 53;
    int exponent = 0;
    auto exact = static_cast<__uint128_t>(static_cast<uint64_t>(std::frexp(magnitude, &exponent) * 0x1p53));
    for (int64_t digit = 0; digit < digits; ++digit) exact *= 10;
    int shift = SignificandBits - exponent;
    if (shift >= 128) return 0;

    auto rounded = static_cast<uint64_t>(exact >> shift);
    __uint128_t half = __uint128_t{1} << (shift - 1);
    __uint128_t rest = exact & (2 * half - 1);
    return rounded + uint64_t{rest > half || (rest == half && rounded % 2 == 1)};
}

/// Writes what `%.*f` does, for a number within the limits above.
char* appendFixed(char* out, double value, int64_t digits) {
    std::array<char, LongestEverydayText + MostEverydayDigits> buffer{};
    char* first = buffer.end();
    uint64_t scaled = scaledAndRounded(std::fabs(value), digits);
    for (int64_t place = 0; place <= digits || scaled != 0; ++place, scaled /= 10) {
        if (place == digits && digits > 0) *--first = '.';
        *--first = static_cast<char>('0' + scaled % 10);
    }
    if (std::signbit(value)) *--first = '-';
    return std::copy(first, buffer.end(), out);
}

} // namespace

uint64_t jade_sin(Task* /*task*/, uint64_t x) { return word(std::sin(real(x))); }
uint64_t jade_cos(Task* /*task*/, uint64_t x) { return word(std::cos(real(x))); }
uint64_t jade_tan(Task* /*task*/, uint64_t x) { return word(std::tan(real(x))); }
uint64_t jade_asin(Task* /*task*/, uint64_t x) { return word(std::asin(real(x))); }
uint64_t jade_acos(Task* /*task*/, uint64_t x) { return word(std::acos(real(x))); }
uint64_t jade_atan(Task* /*task*/, uint64_t x) { return word(std::atan(real(x))); }
uint64_t jade_atan2(Task* /*task*/, uint64_t y, uint64_t x) { return word(std::atan2(real(y), real(x))); }
uint64_t jade_exp(Task* /*task*/, uint64_t x) { return word(std::exp(real(x))); }
uint64_t jade_ln(Task* /*task*/, uint64_t x) { return word(std::log(real(x))); }
uint64_t jade_log2(Task* /*task*/, uint64_t x) { return word(std::log2(real(x))); }
uint64_t jade_log10(Task* /*task*/, uint64_t x) { return word(std::log10(real(x))); }
uint64_t jade_pow(Task* /*task*/, uint64_t x, uint64_t y) { return word(std::pow(real(x), real(y))); }
uint64_t jade_hypot(Task* /*task*/, uint64_t x, uint64_t y) { return word(std::hypot(real(x), real(y))); }
uint64_t jade_tanh(Task* /*task*/, uint64_t x) { return word(std::tanh(real(x))); }

int64_t jade_formatShortest(Task* /*task*/, uint64_t bits, uint64_t isSingle, char* out) {
    double value = real(bits);
    if (std::isnan(value)) return append(out, "nan") - out;
    char* end = append(out, std::signbit(value) ? "-" : "");
    if (value == 0 || std::isinf(value)) return append(end, value == 0 ? "0.0" : "inf") - out;
    auto appendShortest = [&](auto number) {
        auto decimal = jkj::dragonbox::to_decimal(number);
        return appendDecimal(end, decimal.significand, decimal.exponent) - out;
    };
    return isSingle ? appendShortest(static_cast<float>(value)) : appendShortest(value);
}

int64_t jade_formatFloat(Task* /*task*/, uint64_t bits, int64_t digits, char* out, int64_t capacity, uint64_t style) {
    // The sign of a NaN differs between targets.
    double value = std::isnan(real(bits)) ? std::fabs(real(bits)) : real(bits);
    if (style == 'e') return std::snprintf(out, capacity, "%.*e", static_cast<int>(digits), value);

    // `snprintf` computes with numbers of any length, which is much slower.
    bool isEveryday = std::fabs(value) < EverydayLimit && digits <= MostEverydayDigits;
    if (isEveryday && capacity > LongestEverydayText + digits) return appendFixed(out, value, digits) - out;
    return std::snprintf(out, capacity, "%.*f", static_cast<int>(digits), value);
}

uint64_t jade_parseFloat(Task* /*task*/, const char* text, int64_t length, double* value) {
    auto [end, error] = fast_float::from_chars(text, text + length, *value);
    return error != std::errc::invalid_argument && end == text + length ? 1 : 0;
}

} // namespace jade::rt

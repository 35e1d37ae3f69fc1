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

int64_t jade_formatFixed(Task* /*task*/, uint64_t bits, int64_t digits, char* out, int64_t capacity) {
    // The sign of a NaN differs between targets.
    double value = std::isnan(real(bits)) ? std::fabs(real(bits)) : real(bits);
    return std::snprintf(out, capacity, "%.*f", static_cast<int>(digits), value);
}

uint64_t jade_parseFloat(Task* /*task*/, const char* text, int64_t length, double* value) {
    auto [end, error] = fast_float::from_chars(text, text + length, *value);
    return error != std::errc::invalid_argument && end == text + length ? 1 : 0;
}

} // namespace jade::rt

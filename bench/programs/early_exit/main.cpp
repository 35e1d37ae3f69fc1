// Errors through recursion: a parser evaluates formulas, and leaves at a wrong character or a division by zero.
// Failures are common, so they are values and not exceptions.

#include <cstdint>
#include <expected>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

namespace {

constexpr int Formulas = 1000;
constexpr int Rounds = 2000;

struct Failure {
    std::int64_t position;
};

template <typename T> using Result = std::expected<T, Failure>;

struct Parser {
    std::string_view text;
    std::int64_t x;
    std::int64_t position = 0;

    [[nodiscard]] std::unexpected<Failure> fail() const { return std::unexpected(Failure{position}); }

    Result<char> next() {
        if (position == std::ssize(text)) return fail();
        return text[position++];
    }

    Result<std::int64_t> operand() {
        const auto symbol = next();
        if (!symbol) return std::unexpected(symbol.error());
        if (*symbol >= '0' && *symbol <= '9') return *symbol - '0';
        if (*symbol == 'x') return x;
        if (*symbol != '(') return fail();
        const auto value = operation();
        if (!value) return value;
        const auto closing = next();
        if (!closing) return std::unexpected(closing.error());
        if (*closing != ')') return fail();
        return value;
    }

    Result<std::int64_t> operation() {
        const auto left = operand();
        if (!left) return left;
        const auto symbol = next();
        if (!symbol) return std::unexpected(symbol.error());
        const auto right = operand();
        if (!right) return right;
        switch (*symbol) {
        case '+': return *left + *right;
        case '-': return *left - *right;
        case '*': return *left * *right;
        case '/':
            if (*right == 0) return fail();
            return *left / *right;
        default: return fail();
        }
    }
};

char pick(std::string_view choices, std::int64_t& state) {
    state = state * 48271 % 2147483647;
    return choices[state % std::ssize(choices)];
}

std::string formula(int depth, std::int64_t& state) {
    if (depth == 0) return {pick("123456789x123456789x123456789x123456789x?", state)};
    const std::string left = formula(depth - 1, state);
    const char symbol = pick("+++--**/", state);
    return '(' + left + symbol + formula(depth - 1, state) + ')';
}

} // namespace

int main() {
    std::int64_t state = 1;
    std::vector<std::string> formulas(Formulas);
    for (std::string& text : formulas) text = formula(4, state);

    std::int64_t checksum = 0;
    std::int64_t failures = 0;
    for (int round = 0; round < Rounds; ++round) {
        for (const std::string& text : formulas) {
            Parser parser{.text = text, .x = round % 10};
            if (const auto value = parser.operand()) {
                checksum += *value % 1000;
            } else {
                checksum += value.error().position;
                ++failures;
            }
        }
    }
    std::cout << checksum << ' ' << failures << '\n';
}

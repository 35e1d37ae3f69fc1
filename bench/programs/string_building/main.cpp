// Short strings and numbers as text: the lines of a report are formatted, padded and joined.

#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

namespace {

constexpr int Reports = 4000;
constexpr int LinesPerReport = 1000;
constexpr std::size_t LabelWidth = 16;

void appendNumber(std::string& text, std::int64_t number) {
    std::array<char, 20> digits{};
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr - digits.data());
}

/// Appends to one string, which takes one allocation and no temporaries.
std::string line(const std::string& name, std::int64_t id, std::int64_t cents) {
    std::string text;
    text.reserve(2 * LabelWidth);
    text += name;
    text += '-';
    appendNumber(text, id);
    if (text.size() < LabelWidth) text.resize(LabelWidth, '.');
    text += ' ';
    appendNumber(text, cents / 100);
    text += '.';
    appendNumber(text, cents / 10 % 10);
    appendNumber(text, cents % 10);
    text += " EUR";
    return text;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    std::size_t size = 0;
    for (const std::string& part : parts) size += part.size() + separator.size();
    std::string text;
    text.reserve(size);
    for (std::size_t i = 0; i < parts.size(); ++i) {
        if (i > 0) text += separator;
        text += parts[i];
    }
    return text;
}

} // namespace

int main() {
    const std::vector<std::string> names{"bolt", "nut", "washer", "bracket", "hinge", "spring", "rivet"};
    std::int64_t state = 1;
    std::int64_t checksum = 0;
    for (int i = 0; i < Reports; ++i) {
        std::vector<std::string> lines;
        lines.reserve(LinesPerReport);
        for (int id = 0; id < LinesPerReport; ++id) {
            state = state * 48271 % 2147483647;
            lines.push_back(line(names[state % std::ssize(names)], id, state % 1'000'000));
        }
        const std::string report = join(lines, "\n");
        checksum = (checksum * 31 + std::ssize(report) + report[state % std::ssize(report)]) % 1'000'000'007;
    }
    std::cout << checksum << '\n';
}

// Short strings and numbers as text: the lines of a report are formatted, padded and joined.

#include <cstddef>
#include <cstdint>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

namespace {

constexpr int Reports = 4000;
constexpr int LinesPerReport = 1000;

std::string padRight(std::string text, std::size_t width, char fill) {
    if (text.size() < width) text.resize(width, fill);
    return text;
}

std::string line(const std::string& name, std::int64_t id, std::int64_t cents) {
    const std::string label = name + '-' + std::to_string(id);
    const std::string price =
        std::to_string(cents / 100) + '.' + std::to_string(cents / 10 % 10) + std::to_string(cents % 10);
    return padRight(label, 16, '.') + ' ' + price + " EUR";
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    std::string text;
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
        for (int id = 0; id < LinesPerReport; ++id) {
            state = state * 48271 % 2147483647;
            lines.push_back(line(names[state % std::ssize(names)], id, state % 1'000'000));
        }
        const std::string report = join(lines, "\n");
        checksum = (checksum * 31 + std::ssize(report) + report[state % std::ssize(report)]) % 1'000'000'007;
    }
    std::cout << checksum << '\n';
}

// Strings and maps: lines of made-up words are built, split and counted.

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iostream>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

namespace {

constexpr int Lines = 250'000;
constexpr int WordsPerLine = 12;
constexpr std::size_t LongestLine = std::size_t{17} * WordsPerLine;

/// Lets a `string_view` be looked up without making a string of it.
struct TextHash : boost::hash<std::string_view> {
    using is_transparent = void; // NOLINT(readability-identifier-naming): the map looks for this name
};

std::int64_t nextRandom(std::int64_t& state) {
    state = state * 48271 % 2147483647;
    return state;
}

std::string makeLine(const std::vector<std::string>& syllables, std::int64_t& state) {
    std::string line;
    line.reserve(LongestLine);
    for (int i = 0; i < WordsPerLine; ++i) {
        if (i > 0) {
            line += ' ';
        }
        const std::int64_t length = 1 + nextRandom(state) % 4;
        for (std::int64_t j = 0; j < length; ++j) {
            line += syllables[nextRandom(state) % std::ssize(syllables)];
        }
    }
    return line;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    parts.reserve(WordsPerLine);
    for (std::size_t start = 0; start <= text.size();) {
        const std::size_t end = std::min(text.find(separator, start), text.size());
        parts.push_back(text.substr(start, end - start));
        start = end + 1;
    }
    return parts;
}

} // namespace

int main() {
    const std::vector<std::string> syllables{"a",   "ben", "cor", "di", "el", "fun",
                                             "gra", "ho",  "ist", "ka", "lu", "ment"};
    std::int64_t state = 1;
    boost::unordered_flat_map<std::string, std::int64_t, TextHash, std::equal_to<>> counts;
    for (int i = 0; i < Lines; ++i) {
        const std::string line = makeLine(syllables, state);
        for (const std::string_view word : split(line, ' ')) {
            if (const auto entry = counts.find(word); entry != counts.end()) {
                ++entry->second;
            } else {
                counts.emplace(word, 1);
            }
        }
    }

    // A sum, because the twins iterate in different orders.
    std::int64_t checksum = 0;
    for (const auto& [word, count] : counts) {
        checksum += std::ssize(word) * count * count;
    }
    std::cout << counts.size() << ' ' << checksum << '\n';
}

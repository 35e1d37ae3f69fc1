// Look-ups in the Unicode tables for SASLprep. Only a program that logs in to PostgreSQL links them.
// cmake/stringprep_tables.py says how each table is laid out.

#include "runtime-rt/intrinsics.h"
#include "stringprep_tables.h"

#include <algorithm>
#include <span>

namespace jade::rt {
namespace {

constexpr int CharacterBits = 21;

int64_t valueInRuns(std::span<const uint32_t> runs, uint64_t character) {
    return *(std::ranges::upper_bound(runs, character << 8 | 0xff) - 1) & 0xff;
}

} // namespace

int64_t jade_stringprepClass(Task* /*task*/, uint64_t character) {
    return valueInRuns(stringprep::ClassRuns, character);
}

int64_t jade_combiningClass(Task* /*task*/, uint64_t character) {
    return valueInRuns(stringprep::CombiningRuns, character);
}

int64_t jade_decomposition(Task* /*task*/, uint64_t character, int64_t index) {
    const uint32_t* found = std::ranges::lower_bound(stringprep::Decomposed, character);
    if (found == std::end(stringprep::Decomposed) || *found != character) return 0;
    const uint16_t* starts = stringprep::PartStarts + (found - stringprep::Decomposed);
    return index >= 0 && index < starts[1] - starts[0] ? stringprep::Parts[starts[0] + index] : 0;
}

int64_t jade_composition(Task* /*task*/, uint64_t first, uint64_t second) {
    uint64_t pair = first << CharacterBits | second;
    const uint64_t* found = std::ranges::lower_bound(stringprep::Compositions, pair << CharacterBits);
    if (found == std::end(stringprep::Compositions) || *found >> CharacterBits != pair) return 0;
    return static_cast<int64_t>(*found - (pair << CharacterBits));
}

} // namespace jade::rt

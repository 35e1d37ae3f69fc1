#pragma once

#include <cstddef>
#include <cstdint>

/// What the compiler refuses, so that no input can exhaust it. docs/limits.md states these for users.
namespace jade::limits {

constexpr size_t SourceFileBytes = size_t{64} << 20;
constexpr unsigned Nesting = 1000;
/// The phases recurse as deeply as the source nests, and the limits on nesting are made for a stack of this size.
constexpr unsigned StackBytes = 512U << 20;
/// The number of type names in one type when it is written out in full.
constexpr uint32_t TypeWeight = 5000;
constexpr uint32_t TypeDepth = 100;
constexpr uint64_t ValueBytes = uint64_t{1} << 20;
constexpr uint64_t MatchSteps = 20'000'000;
constexpr int64_t MetaListItems = 20'000'000;
/// Evaluations of meta code that wait for each other.
constexpr size_t MetaDepth = 200;
/// The rounds of all `meta for`s in one function.
constexpr size_t MetaRounds = 100'000;
constexpr unsigned MetaValueDepth = 10'000;
/// Functions, and types of object, that meta code may use.
constexpr size_t MetaFunctions = 1 << 18;
/// The width and the precision of a format spec.
constexpr uint32_t FormatWidth = 1'000'000;
constexpr size_t ShownErrors = 100;

} // namespace jade::limits

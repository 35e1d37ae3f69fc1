// The format spec of an interpolation, as in `"${price:>8.2}"`:
//
//     [[fill]align][+][#][0][width][,][.precision][notation]
#pragma once

#include "frontend/base/id.h"

#include <expected>
#include <optional>
#include <string>

namespace jade {

struct FormatSpec {
    /// A space in `align` or `notation` means that the spec does not say.
    static constexpr char Unsaid = ' ';

    std::optional<uint32_t> fill;
    char align = Unsaid;
    bool hasPlus = false;
    bool hasPrefix = false;
    bool padsWithZeros = false;
    uint32_t width = 0;
    bool hasCommas = false;
    std::optional<uint32_t> precision;
    char notation = Unsaid;

    bool hasRadix() const { return StringRef("xXbo").contains(notation); }
};

/// Why a text is no format spec, whatever the type of the value is.
struct FormatSpecError {
    std::string reason, fix;
};

std::expected<FormatSpec, FormatSpecError> parseFormatSpec(StringRef text);

} // namespace jade

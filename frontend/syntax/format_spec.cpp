// Reads format specs. See format_spec.h.

#include "frontend/syntax/format_spec.h"

#include "frontend/base/format.h"
#include "frontend/base/limits.h"
#include "frontend/base/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

namespace jade {
namespace {

bool startsWithAlign(StringRef text) { return !text.empty() && StringRef("<^>").contains(text.front()); }

/// Takes the digits at the start of the text. Absent if there are none. A number that is too large stays too large.
std::optional<uint32_t> takeNumber(StringRef& text) {
    StringRef digits = text.take_while(llvm::isDigit);
    if (digits.empty()) return std::nullopt;
    text = text.drop_front(digits.size());
    uint32_t number = 0;
    return digits.getAsInteger(10, number) ? UINT32_MAX : number;
}

/// The error for what is left of a spec after all of its parts.
FormatSpecError errorForRest(StringRef rest) {
    std::string reason = fmt::format("`{}` is no part of a spec", rest);
    if (rest == "d" || rest == "s") return {reason, fmt::format("leave the `{}` out", rest)};
    if (rest == "f") return {reason, "leave the `f` out: a precision such as `.2` gives a float that many decimals"};
    if (rest == "%") return {reason, "multiply by 100, and write the `%` after the `}`"};
    if (rest.contains('{') || rest.contains('$') || rest.contains('*'))
        return {"a width or a precision has to be a literal number",
                "for one that is computed, call `padLeft`, `padRight` or `fixed`"};
    return {reason, "write the parts in the order `[[fill]align][+][#][0][width][,][.precision][type]`, where the "
                    "alignments are `<^>` and the types are `x X b o e ?`"};
}

} // namespace

std::expected<FormatSpec, FormatSpecError> parseFormatSpec(StringRef text) {
    FormatSpec spec;
    size_t fillSize = text.empty() ? 0 : llvm::getNumBytesForUTF8(text.front());
    if (startsWithAlign(text.substr(fillSize))) {
        spec.fill = firstCharacter(text);
        text = text.drop_front(fillSize);
    }
    if (startsWithAlign(text)) {
        spec.align = text.front();
        text = text.drop_front();
    }
    spec.hasPlus = text.consume_front("+");
    spec.hasPrefix = text.consume_front("#");
    spec.padsWithZeros = text.consume_front("0");
    spec.width = takeNumber(text).value_or(0);
    spec.hasCommas = text.consume_front(",");
    if (text.size() > 1 && llvm::isDigit(text[1]) && text.consume_front(".")) spec.precision = takeNumber(text);
    if (text.size() == 1 && StringRef("xXboe?").contains(text.front()))
        spec.notation = text.front();
    else if (!text.empty())
        return std::unexpected(errorForRest(text));

    auto refuse = [](std::string reason, std::string fix) {
        return std::unexpected(FormatSpecError{std::move(reason), std::move(fix)});
    };
    if (std::max(spec.width, spec.precision.value_or(0)) > limits::FormatWidth)
        return refuse(fmt::format("a width or a precision can be at most {}", limits::FormatWidth),
                      "write a smaller one");
    if (spec.hasPrefix && !spec.hasRadix())
        return refuse("`#` needs one of the types `x X b o`", "add the type, as in `#x`, or leave the `#` out");
    if (spec.hasRadix() && spec.hasCommas) return refuse("`,` groups only decimal digits", "leave the `,` out");
    if (spec.hasRadix() && spec.precision)
        return refuse(fmt::format("the type `{}` takes no precision", spec.notation),
                      fmt::format("for zeros in front, write `0{}{}`", *spec.precision, spec.notation));
    return spec;
}

} // namespace jade

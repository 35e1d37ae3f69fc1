#include "frontend/diagnostics/diagnostics.h"

#include <array>

namespace jade {
namespace {

struct Declaration {
    StringRef code;
    std::string_view message;
};

constexpr std::array DeclaredKinds{
#define JADE_DIAGNOSTIC(code, name, message) Declaration{#code, message},
#include "frontend/diagnostics/diagnostics.def"
};

/// Edit distance that ignores case and counts swapped neighbours as one slip.
unsigned typingDistance(StringRef written, StringRef candidate) {
    std::string lowered = written.lower();
    unsigned distance = StringRef(lowered).edit_distance_insensitive(candidate, true, 4);
    for (size_t at = 1; distance == 2 && at < lowered.size(); ++at) {
        std::swap(lowered[at - 1], lowered[at]);
        if (candidate.equals_insensitive(lowered)) return 1;
        std::swap(lowered[at - 1], lowered[at]);
    }
    return distance;
}

} // namespace

StringRef Diagnostic::code() const { return DeclaredKinds[static_cast<size_t>(kind)].code; }

StringRef closestName(StringRef written, ArrayRef<StringRef> candidates) {
    unsigned limit = std::min<unsigned>(written.size() / 3, 3);
    std::optional<std::pair<unsigned, StringRef>> best;
    for (StringRef candidate : candidates) {
        if (candidate == written || candidate.empty()) continue;
        bool isAbbreviation =
            candidate.size() >= 3 && written.size() <= 2 * candidate.size() && written.starts_with(candidate);
        std::pair score{isAbbreviation ? limit : typingDistance(written, candidate), candidate};
        if (score.first <= limit && (!best || score < *best)) best = score;
    }
    return best ? best->second : "";
}

Diagnostic& Diagnostic::suggest(StringRef written, ArrayRef<StringRef> candidates) {
    StringRef closest = closestName(written, candidates);
    if (closest.empty()) return *this;
    if (!labels.empty() && range().end - range().begin == written.size()) replaceWith(closest);
    return fix("did you mean `{}`?", closest);
}

Diagnostic& Diagnostics::add(Diag kind, SourceRange range, fmt::format_args args) {
    Diagnostic diagnostic;
    diagnostic.kind = kind;
    diagnostic.message = fmt::vformat(DeclaredKinds[static_cast<size_t>(kind)].message, args);
    diagnostic.labels.push_back({range, ""});

    auto holdsIt = [&](SourceRange muted) { return muted.contains(range.begin); };
    bool isMuted = llvm::any_of(muted_, holdsIt) || (!diagnostic.isError() && llvm::any_of(withoutWarnings_, holdsIt));
    // A second error at the very same place is a consequence of the first.
    // Code that is checked for each specialisation would repeat its warnings too.
    bool isRepeat = range && !(diagnostic.isError() ? errorPlaces_.insert(range.begin).second
                                                    : remarks_.emplace(range.begin, diagnostic.message).second);
    errorCount_ += diagnostic.isError() ? 1 : 0;
    if (isMuted || isRepeat) return ignored_ = std::move(diagnostic);
    return reported_.emplace_back(std::move(diagnostic));
}

bool Diagnostics::hasErrorIn(SourceRange range) const {
    auto next = errorPlaces_.lower_bound(range.begin);
    return next != errorPlaces_.end() && *next <= range.end;
}

std::vector<const Diagnostic*> Diagnostics::sorted() const {
    std::vector<const Diagnostic*> result;
    for (const Diagnostic& diagnostic : reported_)
        if (diagnostic.isError() || errorCount_ == 0) result.push_back(&diagnostic);
    llvm::stable_sort(result, [](auto* a, auto* b) { return a->range().begin < b->range().begin; });
    return result;
}

} // namespace jade

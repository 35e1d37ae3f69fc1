#pragma once

#include "frontend/base/format.h"
#include "frontend/base/source.h"

#include <deque>
#include <optional>
#include <set>

namespace jade {

enum class Diag : uint8_t {
#define JADE_DIAGNOSTIC(code, name, message) name,
#include "frontend/diagnostics/diagnostics.def"
};

/// New text for a range of the source.
struct Edit {
    SourceRange range;
    std::string text;

    static Edit insertion(uint32_t offset, std::string text) { return {{offset, offset}, std::move(text)}; }
};

struct Diagnostic {
    struct Label {
        SourceRange range;
        std::string text;
    };
    /// A fix that an editor can apply.
    struct Repair {
        std::string title;
        Edit edit;
    };

    Diag kind{};
    std::string message;
    /// The first label is the place of the diagnostic.
    std::vector<Label> labels;
    std::vector<std::string> notes;
    std::vector<std::string> fixes;
    std::vector<Repair> repairs;

    StringRef code() const;
    bool isError() const { return code().starts_with("E"); }
    StringRef severity() const { return isError() ? "error" : code().starts_with("W") ? "warning" : "note"; }
    SourceRange range() const { return labels.front().range; }

    /// Words under the marked place.
    template <typename... Args> Diagnostic& here(fmt::format_string<Args...> text, Args&&... args) {
        labels.front().text = fmt::format(text, std::forward<Args>(args)...);
        return *this;
    }
    /// Marks a second place.
    template <typename... Args> Diagnostic& label(SourceRange range, fmt::format_string<Args...> text, Args&&... args) {
        if (range) labels.push_back({range, fmt::format(text, std::forward<Args>(args)...)});
        return *this;
    }
    /// Says why.
    template <typename... Args> Diagnostic& note(fmt::format_string<Args...> text, Args&&... args) {
        notes.push_back(fmt::format(text, std::forward<Args>(args)...));
        return *this;
    }
    /// Says what to write instead.
    template <typename... Args> Diagnostic& fix(fmt::format_string<Args...> text, Args&&... args) {
        fixes.push_back(fmt::format(text, std::forward<Args>(args)...));
        return *this;
    }
    Diagnostic& repair(std::string title, Edit edit) {
        repairs.push_back({std::move(title), std::move(edit)});
        return *this;
    }
    /// A repair that puts other text in the marked place.
    Diagnostic& replaceWith(StringRef text) {
        return repair(fmt::format("Change to `{}`", text), {range(), text.str()});
    }
    /// Adds "did you mean" if one of the candidates is close to the written name.
    Diagnostic& suggest(StringRef written, ArrayRef<StringRef> candidates);
};

/// The candidate that the written name is most likely a misspelling of. Empty if none is close.
StringRef closestName(StringRef written, ArrayRef<StringRef> candidates);

/// Collects diagnostics. Showing them is the driver's job.
class Diagnostics {
public:
    template <typename... Args> Diagnostic& report(Diag kind, SourceRange range, const Args&... args) {
        return add(kind, range, fmt::make_format_args(args...));
    }

    /// Ignores later reports in this range: code with a syntax error is checked, but what follows from that is noise.
    void mute(SourceRange range) { muted_.push_back(range); }
    /// Keeps only the errors in this range, which is code that the user cannot change.
    void muteWarnings(SourceRange range) { withoutWarnings_.push_back(range); }

    size_t errorCount() const { return errorCount_; }
    bool hasErrorIn(SourceRange range) const;
    /// In source order. Warnings are left out while there are errors, since an error can cause them.
    std::vector<const Diagnostic*> sorted() const;

private:
    Diagnostic& add(Diag kind, SourceRange range, fmt::format_args args);

    std::deque<Diagnostic> reported_;
    std::set<uint32_t> errorPlaces_;
    std::set<std::pair<uint32_t, std::string>> remarks_;
    std::vector<SourceRange> muted_;
    std::vector<SourceRange> withoutWarnings_;
    Diagnostic ignored_;
    size_t errorCount_ = 0;
};

} // namespace jade

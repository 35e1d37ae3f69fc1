#include "frontend/diagnostics/render.h"
#include "frontend/base/text.h"

#include <llvm/Support/JSON.h>
#include <llvm/Support/Unicode.h>

namespace jade {
namespace {

constexpr StringRef Bold = "1";
constexpr StringRef Red = "1;31";
constexpr StringRef Yellow = "1;33";
constexpr StringRef Blue = "1;34";
constexpr StringRef Green = "1;32";

/// A long line is cut to this many bytes on each side of the marked place.
constexpr size_t ShownBytes = 100;

/// Source text as a terminal may show it: tabs become spaces, and control characters cannot act.
std::string printable(StringRef text) {
    std::string result;
    for (char byte : validText(text)) {
        if (byte == '\t')
            result += "    ";
        else
            result += static_cast<unsigned char>(byte) < ' ' || byte == 0x7F ? '?' : byte;
    }
    return result;
}

size_t columnsOf(StringRef text) {
    int width = llvm::sys::unicode::columnWidthUTF8(text);
    return width < 0 ? text.size() : static_cast<size_t>(width);
}

size_t characterStart(StringRef line, size_t at) {
    while (at > 0 && at < line.size() && (line[at] & 0xC0) == 0x80) --at;
    return at;
}

/// A message can quote any amount of the source.
std::string shortened(StringRef text) {
    constexpr size_t LongestMessage = 1000;
    if (text.size() <= LongestMessage) return text.str();
    return fmt::format("{}...{}", text.take_front(characterStart(text, 2 * ShownBytes)),
                       text.drop_front(characterStart(text, text.size() - 2 * ShownBytes)));
}

std::string placeOf(const Sources& sources, SourceRange range) {
    SourcePosition position = sources.position(range.begin);
    return fmt::format("{}:{}:{}", sources[position.file].path, position.line, position.column);
}

class TextRenderer {
public:
    TextRenderer(const Diagnostic& diagnostic, const Sources& sources, bool useColor)
        : diagnostic_(diagnostic), sources_(sources), useColor_(useColor),
          accent_(diagnostic.isError() ? Red : Yellow) {}

    std::string render() {
        StringRef severity = diagnostic_.severity();
        if (diagnostic_.range()) out_ += paint(Bold, placeOf(sources_, diagnostic_.range()) + ": ");
        out_ += paint(accent_, fmt::format("{}[{}]", severity, diagnostic_.code()));
        out_ += paint(Bold, ": " + printable(shortened(diagnostic_.message))) + "\n";
        if (diagnostic_.range()) renderLabels();
        for (const std::string& note : diagnostic_.notes) renderRemark(Blue, "note", note);
        for (const std::string& fix : diagnostic_.fixes) renderRemark(Green, "fix", fix);
        return out_;
    }

private:
    std::string paint(StringRef color, const std::string& text) const {
        return useColor_ ? fmt::format("\x1b[{}m{}\x1b[0m", color, text) : text;
    }

    std::string gutter(const std::string& number) const {
        return paint(Blue, fmt::format(" {:>{}} |", number, gutterWidth_));
    }

    void renderRemark(StringRef color, const std::string& kind, const std::string& text) {
        out_ += fmt::format(" {:{}} {} {}\n", "", gutterWidth_, paint(color, "= " + kind + ":"),
                            printable(shortened(text)));
    }

    void renderLabels() {
        SourcePosition shown{sources_.fileAt(diagnostic_.range().begin)};
        std::vector<const Diagnostic::Label*> labels;
        for (const Diagnostic::Label& label : diagnostic_.labels) {
            labels.push_back(&label);
            gutterWidth_ = std::max(gutterWidth_, std::to_string(sources_.position(label.range.begin).line).size());
        }
        llvm::stable_sort(labels, [&](auto* a, auto* b) {
            auto key = [&](SourceRange range) {
                return std::pair(sources_.fileAt(range.begin) != shown.file, range.begin);
            };
            return key(a->range) < key(b->range);
        });
        for (const Diagnostic::Label* label : labels) {
            SourcePosition position = sources_.position(label->range.begin);
            if (position.file != shown.file)
                out_ += fmt::format(" {:{}} {}\n", "", gutterWidth_, paint(Blue, placeOf(sources_, label->range)));
            renderLabel(*label, position, position.file == shown.file && position.line == shown.line);
            shown = position;
        }
    }

    void renderLabel(const Diagnostic::Label& label, SourcePosition position, bool isLineShown) {
        const SourceFile& file = sources_[position.file];
        StringRef line = sources_.line(position.file, position.line);
        size_t begin = label.range.begin - file.firstOffset - file.lineStarts[position.line - 1];
        size_t from = begin > ShownBytes ? characterStart(line, begin - ShownBytes) : 0;
        size_t to = characterStart(line, std::min(line.size(), begin + ShownBytes));
        std::string before = (from > 0 ? "..." : "") + printable(line.slice(from, begin));
        if (!isLineShown || line.size() > ShownBytes) {
            out_ += fmt::format("{} {}{}{}\n", gutter(std::to_string(position.line)), before,
                                printable(line.slice(begin, to)), to < line.size() ? "..." : "");
        }

        bool isPrimary = &label == &diagnostic_.labels.front();
        size_t end = std::min<size_t>(to, begin + label.range.end - label.range.begin);
        std::string marks(std::max<size_t>(1, columnsOf(printable(line.slice(begin, end)))), isPrimary ? '^' : '-');
        if (!label.text.empty()) marks += " " + printable(shortened(label.text));
        out_ +=
            fmt::format("{} {:{}}{}\n", gutter(""), "", columnsOf(before), paint(isPrimary ? accent_ : Blue, marks));
    }

    const Diagnostic& diagnostic_;
    const Sources& sources_;
    bool useColor_;
    StringRef accent_;
    size_t gutterWidth_ = 1;
    std::string out_;
};

} // namespace

std::string renderText(const Diagnostic& diagnostic, const Sources& sources, bool useColor) {
    return TextRenderer(diagnostic, sources, useColor).render();
}

std::string renderJson(const Diagnostic& diagnostic, const Sources& sources) {
    SourcePosition position = diagnostic.range() ? sources.position(diagnostic.range().begin) : SourcePosition{};
    std::string line;
    llvm::raw_string_ostream stream(line);
    llvm::json::OStream json(stream);
    json.object([&] {
        json.attribute("severity", diagnostic.severity());
        json.attribute("code", diagnostic.code());
        json.attribute("message", validText(shortened(diagnostic.message)));
        json.attribute("file", position.file ? validText(sources[position.file].path) : "");
        json.attribute("line", position.line);
        json.attribute("column", position.column);
        json.attributeArray("notes", [&] {
            for (const Diagnostic::Label& label : diagnostic.labels) {
                if (label.text.empty()) continue;
                bool isPrimary = &label == &diagnostic.labels.front();
                json.value(validText(isPrimary ? label.text : placeOf(sources, label.range) + ": " + label.text));
            }
            for (const std::string& note : diagnostic.notes) json.value(validText(note));
            for (const std::string& fix : diagnostic.fixes) json.value(validText("fix: " + fix));
        });
    });
    return line + "\n";
}

} // namespace jade

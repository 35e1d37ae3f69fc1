// libedit does the editing. It reads through this file, so that Ctrl-C and pasted lines can be seen.

#include "frontend/base/id.h"
#include "tools/repl/lines.h"

#include <clocale>
#include <histedit.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <set>
#include <unistd.h>

namespace jade::driver::repl {
namespace {

constexpr int HistoryLines = 1000;

/// Empty if there is no place for it.
std::string historyPath() {
    const char* state = std::getenv("XDG_STATE_HOME");
    llvm::SmallString<128> path(state ? state : "");
    if (path.empty() && llvm::sys::path::home_directory(path)) path += "/.local/state";
    if (path.empty() || llvm::sys::fs::create_directories(path + "/jadec", true, llvm::sys::fs::owner_all)) return "";
    return (path + "/jadec/history").str();
}

class TerminalLines : public Lines {
public:
    TerminalLines(const Interrupts& interrupts, std::function<std::vector<std::string>()> names)
        : interrupts_(interrupts), names_(std::move(names)) {
        // Source text is UTF-8, whatever the locale says.
        std::setlocale(LC_CTYPE, "C.UTF-8");
        // With the results going to a file, the user still has to see what they type.
        editor_.reset(el_init("jadec", stdin, isatty(STDOUT_FILENO) != 0 ? stdout : stderr, stderr));
        el_set(editor_.get(), EL_CLIENTDATA, this);
        el_set(editor_.get(), EL_EDITOR, "emacs");
        el_set(editor_.get(), EL_PROMPT, +[](EditLine* editor) { return of(editor).prompt_; });
        el_wset(editor_.get(), EL_GETCFN, +[](EditLine* editor, wchar_t* out) { return of(editor).readKey(*out); });
        el_set(
            editor_.get(), EL_ADDFN, "complete", "",
            +[](EditLine* editor, int /*key*/) { return of(editor).complete(); });
        for (auto [key, action] : {std::pair("^I", "complete"),
                                   {"^R", "em-inc-search-prev"},
                                   {"^W", "ed-delete-prev-word"},
                                   {"\\e[3~", "ed-delete-next-char"},
                                   {"\\e[1;5C", "em-next-word"},
                                   {"\\e[1;5D", "ed-prev-word"}})
            el_set(editor_.get(), EL_BIND, key, action, nullptr);

        HistEvent event;
        history(history_.get(), &event, H_SETSIZE, HistoryLines);
        history(history_.get(), &event, H_SETUNIQUE, 1);
        history(history_.get(), &event, H_LOAD, historyPath_.c_str());
        el_set(editor_.get(), EL_HIST, history, history_.get());
        el_source(editor_.get(), nullptr);
    }

    std::expected<std::string, Stop> read(const char* prompt) override {
        prompt_ = prompt;
        isInterrupted_ = false;
        el_resize(editor_.get());
        // What is typed as soon as the prompt shows must not be echoed twice.
        el_set(editor_.get(), EL_PREP_TERM, 1);
        int length = 0;
        const char* text = el_gets(editor_.get(), &length);
        if (isInterrupted_ || !text || length == 0) {
            el_set(editor_.get(), EL_PREP_TERM, 0);
            std::fputs(isInterrupted_ ? "^C\n" : "\n", stderr);
            return std::unexpected(isInterrupted_ ? Stop::Interrupted : Stop::End);
        }
        std::string line = StringRef(text).rtrim("\r\n").str();
        if (!StringRef(line).trim().empty()) {
            HistEvent event;
            history(history_.get(), &event, H_ENTER, line.c_str());
            history(history_.get(), &event, H_SAVE, historyPath_.c_str());
        }
        return line;
    }

    std::optional<std::string> peek() override {
        if (pending_.empty()) return std::nullopt;
        return pending_.substr(0, pending_.find_first_of("\r\n"));
    }

private:
    static TerminalLines& of(EditLine* editor) {
        void* self = nullptr;
        el_get(editor, EL_CLIENTDATA, &self);
        return *static_cast<TerminalLines*>(self);
    }

    /// Takes all that has arrived. False at the end, or at Ctrl-C.
    bool readMore() {
        isInterrupted_ = interrupts_.await(STDIN_FILENO) == Interrupts::Event::Interrupted;
        std::array<char, 4096> bytes{};
        ssize_t count = isInterrupted_ ? 0 : ::read(STDIN_FILENO, bytes.data(), bytes.size());
        if (count > 0) pending_.append(bytes.data(), count);
        if (isInterrupted_) pending_.clear();
        return count > 0;
    }

    int readKey(wchar_t& key) {
        while (pending_.empty() || pending_.size() < llvm::getNumBytesForUTF8(pending_[0]))
            if (!readMore()) return 0;
        const llvm::UTF8* cursor = StringRef(pending_).bytes_begin();
        llvm::UTF32 point = 0;
        if (llvm::convertUTF8Sequence(&cursor, StringRef(pending_).bytes_end(), &point, llvm::strictConversion) !=
            llvm::conversionOK)
            point = U'\uFFFD';
        pending_.erase(0, std::max<size_t>(1, cursor - StringRef(pending_).bytes_begin()));
        key = static_cast<wchar_t>(point);
        return 1;
    }

    /// Tab completes a name as far as it is clear, or else lists the choices. Elsewhere, and when pasted, it indents.
    unsigned char complete() {
        const LineInfo* line = el_line(editor_.get());
        StringRef before(line->buffer, line->cursor - line->buffer);
        size_t start = before.size();
        while (start > 0 && (llvm::isAlnum(before[start - 1]) || before[start - 1] == '_' || before[start - 1] < 0))
            --start;
        StringRef word = before.substr(start);
        if (word.empty() || !pending_.empty()) return el_insertstr(editor_.get(), "    ") == 0 ? CC_REFRESH : CC_ERROR;

        std::set<std::string> choices;
        for (std::string& name : names_())
            if (name.starts_with(word) && !before.take_front(start).ends_with(".")) choices.insert(std::move(name));
        if (choices.empty()) return CC_ERROR;
        const std::string& first = *choices.begin();
        std::string common(first.begin(), std::ranges::mismatch(first, *choices.rbegin()).in1);
        if (el_insertstr(editor_.get(), common.c_str() + word.size()) == 0 || choices.size() == 1) return CC_REFRESH;
        std::fprintf(stderr, "\n%s\n", llvm::join(choices, "  ").c_str());
        return CC_REDISPLAY;
    }

    const Interrupts& interrupts_;
    std::function<std::vector<std::string>()> names_;
    std::string historyPath_ = historyPath();
    std::unique_ptr<History, decltype(&history_end)> history_{history_init(), history_end};
    std::unique_ptr<EditLine, decltype(&el_end)> editor_{nullptr, el_end};
    const char* prompt_ = "";
    /// What has arrived, and libedit has not asked for yet.
    std::string pending_;
    bool isInterrupted_ = false;
};

} // namespace

std::unique_ptr<Lines> terminalLines(const Interrupts& interrupts, std::function<std::vector<std::string>()> names) {
    return std::make_unique<TerminalLines>(interrupts, std::move(names));
}

} // namespace jade::driver::repl

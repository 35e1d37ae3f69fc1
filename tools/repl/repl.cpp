// The loop that reads inputs and commands.

#include "tools/repl/repl.h"

#include "tools/console/reporter.h"
#include "tools/driver/file_loader.h"
#include "tools/repl/draft.h"
#include "tools/repl/lines.h"
#include "tools/repl/prompt_program.h"

#include <llvm/Support/FileSystem.h>
#include <unistd.h>

namespace jade::driver::repl {
namespace {

constexpr const char* FirstPrompt = "jdl> ";
constexpr const char* NextPrompt = "...> ";

constexpr std::string_view Help =
    R"(Type an expression, a statement, a declaration or an import. An unfinished one goes on in the next line.

  :type EXPRESSION   shows its type, and does not run it
  :{  ...  :}        makes the lines between them one input, as for functions that call each other
  :help              shows this
  :quit              ends the session, as does Ctrl-D

Ctrl-C cancels the current input. Tab completes a name, and Ctrl-R searches the history.
)";

bool isIndented(const std::optional<std::string>& line) { return line && line->find_first_of(" \t") == 0; }

class Reader {
public:
    Reader(PromptProgram& program, Lines& lines) : program_(program), lines_(lines) {}

    bool hasFailedInput() const { return hasFailedInput_; }

    void run() {
        while (!isOver_) {
            std::optional<std::string> line = readLine(FirstPrompt);
            if (!line) continue;
            if (StringRef command = StringRef(*line).trim(); command.consume_front(":"))
                runCommand(command);
            else if (auto draft = readInput(*line))
                submit(*draft, PromptProgram::Purpose::Run);
        }
    }

private:
    /// Absent at the end of the input, and after Ctrl-C.
    std::optional<std::string> readLine(const char* prompt) {
        if (unread_) return std::exchange(unread_, std::nullopt);
        auto line = lines_.read(prompt);
        if (line) return *line;
        isOver_ = line.error() == Lines::Stop::End;
        return std::nullopt;
    }

    /// Absent after Ctrl-C. An input that is unfinished at the end is returned, so that its error is shown.
    std::optional<Draft> readInput(StringRef first) {
        Draft draft;
        for (std::optional<std::string> line = first.str(); line;) {
            bool isInner = draft.state() == Draft::State::Unfinished && isIndented(line) && isIndented(lines_.peek());
            isInner ? draft.addInnerLine(*line) : draft.addLine(*line);
            if (draft.state() == Draft::State::Complete) {
                std::optional<std::string> next = lines_.peek();
                if (!next || !draft.goesOnWith(*next)) return draft;
            }
            line = readLine(NextPrompt);
            if (line && draft.state() == Draft::State::Open && !draft.goesOnWith(*line)) {
                unread_ = line;
                return draft;
            }
        }
        return isOver_ ? std::optional(draft) : std::nullopt;
    }

    std::optional<Draft> readUntilClosed() {
        std::string text;
        std::optional<std::string> line = readLine(NextPrompt);
        for (; line && StringRef(*line).trim() != ":}"; line = readLine(NextPrompt)) text += *line + "\n";
        if (isOver_) refuse("this `:{` is never closed; end it with a line `:}`");
        if (!line) return std::nullopt;
        Draft draft;
        draft.addLine(text);
        return draft;
    }

    void submit(const Draft& draft, PromptProgram::Purpose purpose) {
        for (std::string& part : draft.parts()) {
            if (program_.submit(purpose, std::move(part))) continue;
            hasFailedInput_ = true;
            return;
        }
    }

    void refuse(StringRef message) {
        program_.console().writeError(fmt::format("error: {}\n", message));
        hasFailedInput_ = true;
    }

    void runCommand(StringRef command) {
        StringRef word = command.take_until(llvm::isSpace);
        StringRef rest = command.drop_front(word.size()).ltrim();
        auto is = [&](StringRef name) { return !word.empty() && name.starts_with(word); };
        if (is("quit") || word == "exit") {
            isOver_ = true;
        } else if (is("help") || word == "?") {
            program_.console().write(Help);
            program_.console().flush();
        } else if (command == "{") {
            if (auto draft = readUntilClosed()) submit(*draft, PromptProgram::Purpose::Run);
        } else if (!is("type")) {
            refuse(fmt::format("unknown command `:{}`; `:help` lists them", command));
        } else if (rest.empty()) {
            refuse("`:type` needs an expression, as in `:type 1 + 2`");
        } else if (auto draft = readInput(rest)) {
            submit(*draft, PromptProgram::Purpose::ShowType);
        }
    }

    PromptProgram& program_;
    Lines& lines_;
    /// A line that has turned out to begin the next input.
    std::optional<std::string> unread_;
    bool isOver_ = false;
    bool hasFailedInput_ = false;
};

} // namespace

int run(const BuildSettings& settings, const OutputStyle& style) {
    if (!llvm::sys::fs::is_directory(settings.path))
        return complain(
            style, WrongCall,
            fmt::format("{} is no folder; start the REPL in the folder of a module, and import that", settings.path));
    Interrupts interrupts;
    FileLoader loader(settings.path);
    if (auto found = loader.findPackages(settings.packagePolicy); !found)
        return complain(style, ProgramError, found.error());
    Session session(loader, Compiler::roots());
    if (!session.isLoaded()) {
        Reporter(style).diagnosed(session.db().diagnostics, session.db().sources);
        return ProgramError;
    }
    PromptProgram program({session.db(), CLibraries(settings, loader.folder(), true), usesColor(style)}, interrupts);
    program.start();

    bool isTerminal = isatty(STDIN_FILENO) != 0;
    if (isTerminal) llvm::errs() << "Jade " JADE_VERSION ". `:help` lists the commands, and Ctrl-D ends the session.\n";
    std::unique_ptr<Lines> lines = isTerminal ? terminalLines(interrupts, [&] { return program.names(); })
                                              : pipedLines(program.console(), interrupts);
    Reader reader(program, *lines);
    reader.run();
    int status = program.end();
    // At a terminal, the user has seen each failure. A script has only the status.
    return status == Success && !isTerminal && reader.hasFailedInput() ? ProgramError : status;
}

} // namespace jade::driver::repl

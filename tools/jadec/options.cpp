#include "tools/jadec/options.h"

#include "frontend/diagnostics/diagnostics.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

namespace jade::driver {
namespace {

constexpr auto CommandNames = std::to_array<StringRef>({"build", "run", "check", "debug", "test", "describe", "fmt",
                                                        "lsp", "repl", "doc", "explain", "clean", "help", "version"});
constexpr std::array<StringRef, 1> PlannedCommands{"new"};

struct OptionSyntax {
    StringRef name;
    bool takesValue;
    /// The commands that have it.
    StringRef commands;
    /// The values that it can have, in the order of its enum. Empty for any.
    StringRef choices;
};

constexpr std::array<OptionSyntax, 18> KnownOptions{{
    {"--timings", false, "build run check test"},
    {"-L", true, "build run check debug test repl"},
    {"-o", true, "build doc"},
    {"--std", false, "doc"},
    {"--release", false, "build run check test"},
    {"--target", true, "build check", "x86_64-linux-gnu aarch64-linux-gnu riscv64-linux-gnu"},
    {"--cpu", true, "build run check"},
    {"--format", true, "describe", "json text dot"},
    {"--filter", true, "test"},
    {"--seed", true, "test"},
    {"--junit", true, "test"},
    {"--check", false, "fmt"},
    // Many editors pass this to every language server.
    {"--stdio", false, "lsp"},
    {"--emit", true, "build", "ast mir bytecode llvm asm obj"},
    {"--backend", true, "run", "jit interp native"},
    {"--message-format", true, "build run check debug test describe fmt doc", "text json"},
    {"--color", true, "build run check debug test describe fmt repl doc", "auto always never"},
    {"--verify", false, "build run check debug test describe"},
}};

std::unexpected<std::string> unknown(StringRef what, StringRef written, ArrayRef<StringRef> known) {
    Diagnostic hint;
    hint.suggest(written, known);
    return std::unexpected(
        fmt::format("unknown {} `{}`; {}", what, written, hint.fixes.empty() ? "see `jadec help`" : hint.fixes[0]));
}

std::expected<void, std::string> apply(Options& options, const OptionSyntax& option, StringRef value) {
    auto choices = llvm::to_vector(llvm::split(option.choices, ' '));
    size_t choice = llvm::find(choices, value) - choices.begin();
    if (!option.choices.empty() && choice == choices.size())
        return std::unexpected(fmt::format("unknown value `{}` for {}; the known ones are: {}", value, option.name,
                                           llvm::join(choices, ", ")));
    if (option.name == "-o") options.output = value;
    if (option.name == "-L") options.libraryFolders.push_back(value.str());
    if (option.name == "--release") options.isRelease = true;
    if (option.name == "--target") options.code.target = &native::Targets[choice];
    if (option.name == "--cpu") options.code.cpu = value;
    if (option.name == "--emit") options.emit = static_cast<Emit>(choice);
    if (option.name == "--backend") options.backend = static_cast<Backend>(choice);
    if (option.name == "--message-format") options.isJson = value == "json";
    if (option.name == "--color") options.color = static_cast<Color>(choice);
    if (option.name == "--timings") options.showsTimings = true;
    if (option.name == "--std") options.isForStandardLibrary = true;
    if (option.name == "--verify") options.verifies = true;
    if (option.name == "--check") options.onlyChecks = true;
    if (option.name == "--format") options.format = value;
    if (uint64_t seed = 0; option.name == "--seed" && (value.getAsInteger(10, seed) || seed > INT64_MAX))
        return std::unexpected(fmt::format("--seed takes a number, not `{}`", value));
    if (option.commands == "test")
        options.testOptions.insert(options.testOptions.end(), {option.name.str(), value.str()});
    return {};
}

bool startsWithShebang(StringRef path) {
    if (!llvm::sys::fs::is_regular_file(path)) return false;
    auto start = llvm::MemoryBuffer::getFile(path);
    return start && (*start)->getBuffer().starts_with("#!");
}

/// Reads the option that `words` begins with, and its value.
std::expected<void, std::string> parseOption(Options& options, ArrayRef<char*>& words) {
    StringRef word = words.consume_front();
    auto [name, value] = word.split('=');
    if (name == "--watch") return std::unexpected("`--watch` is not implemented");
    const auto* option = llvm::find_if(KnownOptions, [&](const OptionSyntax& known) { return known.name == name; });
    if (option == KnownOptions.end())
        return unknown("option", name,
                       llvm::to_vector(llvm::map_range(KnownOptions, [](const auto& known) { return known.name; })));
    StringRef command = CommandNames[static_cast<size_t>(options.command)];
    if (!option->commands.contains(command))
        return std::unexpected(fmt::format("`jadec {}` has no option {}", command, name));
    if (option->takesValue && name == word && !words.empty()) value = words.consume_front();
    if (option->takesValue == value.empty())
        return std::unexpected(fmt::format("{} {}", name, option->takesValue ? "needs a value" : "takes no value"));
    return apply(options, *option, value);
}

} // namespace

std::expected<Options, std::string> parseOptions(ArrayRef<char*> words) {
    Options options;
    if (words.empty()) return std::unexpected("no command given; see `jadec help`");
    StringRef first = words[0];
    const auto* command = llvm::find(CommandNames, first == "-h" || first == "--help" ? "help"
                                                   : first == "--version"             ? "version"
                                                                                      : first);
    // `#!/usr/bin/env jadec` puts the script first, and all that follows is for it.
    bool isScript = command == CommandNames.end() &&
                    (first.ends_with(".jdl") || (first.contains('/') && llvm::sys::fs::is_regular_file(first)));
    if (llvm::is_contained(PlannedCommands, first))
        return std::unexpected(fmt::format("`jadec {}` is not implemented", first));
    if (command == CommandNames.end() && !isScript) return unknown("command", first, CommandNames);
    options.command = isScript ? Command::Run : static_cast<Command>(command - CommandNames.begin());
    if (options.command >= Command::Help) return options;
    if (!isScript) words.consume_front();

    bool runs = options.command == Command::Run || options.command == Command::Debug;
    bool hasPath = false;
    while (!words.empty()) {
        StringRef word = words[0];
        if (runs && word == "--") {
            words.consume_front();
            break;
        }
        // `#!/usr/bin/env -S jadec run` puts the script's own options where jadec's could be.
        auto isWord = [&](const OptionSyntax& known) {
            return known.name == word.split('=').first && known.commands.contains("run");
        };
        if (runs && hasPath && llvm::none_of(KnownOptions, isWord) && startsWithShebang(options.path)) break;
        if (word == "-h" || word == "--help") return Options{.command = Command::Help};
        if (options.command == Command::Format && (word == "-" || !word.starts_with("-"))) {
            options.paths.emplace_back(words.consume_front());
            continue;
        }
        if (word.starts_with("-")) {
            if (auto parsed = parseOption(options, words); !parsed) return std::unexpected(parsed.error());
            continue;
        }
        if (runs && hasPath) break;
        if (hasPath || options.command == Command::Clean || options.command == Command::Lsp)
            return std::unexpected(fmt::format("unexpected argument `{}`; see `jadec help`", word));
        options.path = words.consume_front();
        hasPath = true;
        if (isScript) break;
    }
    options.arguments.assign(words.begin(), words.end());
    return options;
}

StringRef usage() {
    return R"(jadec compiles JDL, the language of Jade.

Usage:
  jadec build [PATH] [-o OUT] [--release] [--target TRIPLE] [--cpu NAME] [--emit KIND]
  jadec run [PATH] [--release] [--backend jit|interp|native] [-- ARGS]
  jadec check [PATH]
  jadec debug [PATH] [-- ARGS]
  jadec test [PATH] [--filter TEXT] [--seed N] [--junit FILE] [--release]
  jadec describe [PATH] [--format json|text|dot]
  jadec fmt [--check] [FILE | FOLDER | -]...
  jadec lsp
  jadec repl [FOLDER]
  jadec doc [PATH | --std] [-o FOLDER]
  jadec explain [CODE]
  jadec clean
  jadec SCRIPT [ARGS]
  jadec help | --version

PATH is a .jdl file, or a folder with a main.jdl. The default is the current folder.

Options:
  -o OUT                 where the result goes; `-` is standard output
    -L FOLDER              look for C libraries here first
  --release              optimise, and leave out debug information
  --target TRIPLE        x86_64-linux-gnu, aarch64-linux-gnu or riscv64-linux-gnu
  --cpu NAME             use the instructions of this CPU; `native` is this machine's
  --emit KIND            stop early and give ast, mir, bytecode, llvm, asm or obj
  --backend NAME         how to run: jit (the default), interp or native
  --filter TEXT          run only the tests whose names hold this
  --seed N               replay a run of the tests
  --junit FILE           also write their results as JUnit XML
  --check                list the files that are not formatted, and change none
  --format KIND          describe as canonical json (the default), as text, or for Graphviz
  --std                  document the standard library alone
  --message-format json  print diagnostics to standard output, one JSON object a line
  --color WHEN           auto, always or never
  --timings              show where the build's time goes
  --verify               check the compiler's own work after each step
)";
}

} // namespace jade::driver

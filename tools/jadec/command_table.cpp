#include "tools/jadec/command_table.h"

#include "tools/jadec/options.h"

#include <llvm/ADT/StringExtras.h>

namespace jade::driver {
namespace {

constexpr auto Commands = std::to_array<CommandSyntax>({
    {"new", "FOLDER", "make a project, with a test"},
    {"build", "[PATH]", "write a static executable"},
    {"run", "[PATH] [-- ARGS]", "run the program"},
    {"check", "[PATH]", "report every error that a build would"},
    {"debug", "[PATH] [-- ARGS]", "run the program in the debugger"},
    {"test", "[PATH]", "run the tests"},
    {"describe", "[PATH]", "show the contexts, and who asks for which authority"},
    {"add", "NAME | URL | FOLDER", "add a dependency to jade.toml"},
    {"update", "[NAME]...", "move git dependencies to their newest commits"},
    {"fmt", "[FILE | FOLDER | -]...", "format source files"},
    {"lsp", "", "be the language server of an editor"},
    {"repl", "[FOLDER]", "run what you type"},
    {"doc", "[PATH]", "write searchable HTML from doc comments"},
    {"explain", "[CODE]", "say what a diagnostic means"},
    {"clean", "", "empty the build cache"},
    {"completions", "SHELL", "print the completions for a shell", "bash zsh fish"},
    {"manual", "", "print the manual page"},
    {"help", "[COMMAND]", "list the commands, or the options of one"},
    {"version", "", "print the version"},
});
static_assert(Commands.size() == static_cast<size_t>(Command::Version) + 1);

constexpr auto AllOptions = std::to_array<OptionSyntax>({
    {"-o", "OUT", "build doc completions manual", "where the result goes; for a file, - is standard output"},
    {"-L", "FOLDER", "build run check debug test repl", "look for C libraries here first"},
    {"--release", "", "build run check test", "optimise, and leave out debug information"},
    {"--target", "TRIPLE", "build check", "the machine to build for",
     "x86_64-linux-gnu aarch64-linux-gnu riscv64-linux-gnu"},
    {"--cpu", "NAME", "build run check", "use the instructions of this CPU; native is the one at hand"},
    {"--emit", "KIND", "build", "stop at this stage", "ast mir bytecode llvm asm obj"},
    {"--backend", "NAME", "run", "how to run the program", "jit interp native"},
    {"--watch", "", "run test", "start again whenever a source file is saved"},
    {"--filter", "TEXT", "test", "run only the tests whose names hold this"},
    {"--seed", "N", "test", "replay a run of the tests"},
    {"--junit", "FILE", "test", "also write the results as JUnit XML"},
    {"--template", "KIND", "new", "what to make", "cli server library"},
    {"--git", "URL", "add", "the git repository of the package"},
    {"--tag", "NAME", "add", "take this tag"},
    {"--branch", "NAME", "add", "follow this branch"},
    {"--rev", "COMMIT", "add", "take this commit"},
    {"--path", "FOLDER", "add", "the folder of the package"},
    {"--offline", "", "build run check debug test describe add repl doc", "fetch no package"},
    {"--locked", "", "build run check debug test describe repl doc", "fail if jade.lock would have to change"},
    {"--check", "", "fmt", "list the files that are not formatted, and change none"},
    {"--format", "KIND", "describe", "the form of the description", "json text dot"},
    {"--std", "", "doc", "document the standard library alone"},
    {"--stdio", "", "lsp", "changes nothing; many editors pass it"},
    {"--message-format", "KIND", "build run check debug test describe fmt doc",
     "the form of diagnostics; JSON goes to standard output", "text json"},
    {"--color", "WHEN", "build run check debug test describe fmt repl doc", "colour diagnostics", "auto always never"},
    {"--timings", "", "build run check test", "show where the time of the build goes"},
    {"--verify", "", "build run check debug test describe", "check the work of the compiler after each step"},
});

} // namespace

bool OptionSyntax::belongsTo(StringRef command) const {
    return llvm::is_contained(llvm::split(commands, ' '), command);
}

ArrayRef<CommandSyntax> knownCommands() { return Commands; }

ArrayRef<OptionSyntax> knownOptions() { return AllOptions; }

} // namespace jade::driver

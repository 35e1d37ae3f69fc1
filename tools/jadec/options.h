// The command line of jadec, parsed.
#pragma once

#include "tools/console/console.h"
#include "tools/driver/settings.h"

#include <expected>
#include <optional>

namespace jade::driver {

enum class Command : uint8_t {
    New,
    Build,
    Run,
    Check,
    Debug,
    Test,
    Describe,
    Add,
    Update,
    Format,
    Lsp,
    Repl,
    Doc,
    Explain,
    Clean,
    Completions,
    Manual,
    Help,
    Version
};
enum class Backend : uint8_t { Jit, Interp, Native };
enum class Emit : uint8_t { Ast, Mir, Bytecode, Llvm, Asm, Obj };

struct Options : BuildSettings, OutputStyle {
    Command command = Command::Help;
    std::string output;
    Backend backend = Backend::Jit;
    std::optional<Emit> emit;
    bool watches = false;
    /// For `new`.
    std::string templateName = "cli";
    /// For `add`. If its name is empty, the dependency takes the name of the package.
    packages::Requirement added;
    /// For `describe`: json, text or dot.
    std::string format = "json";
    /// For `test`: the options to pass on to the program that runs the tests.
    std::vector<std::string> testOptions;
    /// The paths for `fmt`, or the names for `update`.
    std::vector<std::string> paths;
    /// For `fmt`: change nothing.
    bool onlyChecks = false;
    /// For `doc`: the standard library, and not a program.
    bool isForStandardLibrary = false;
    /// The arguments for the program that is run.
    std::vector<char*> arguments;
};

/// Takes the words after the program's name. An error is one line that says what is wrong with the call.
std::expected<Options, std::string> parseOptions(ArrayRef<char*> words);

} // namespace jade::driver

#pragma once

#include "codegen/llvm/target.h"
#include "tools/packages/manifest.h"

#include <expected>
#include <optional>

namespace jade::driver {

/// The exit statuses of jadec itself.
enum ExitStatus : uint8_t { Success = 0, ProgramError = 1, WrongCall = 2, CompilerFault = 70 };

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
enum class Color : uint8_t { Auto, Always, Never };

struct Options {
    Command command = Command::Help;
    std::string path = ".";
    std::string output;
    bool isRelease = false;
    Backend backend = Backend::Jit;
    std::optional<Emit> emit;
    native::CodeOptions code;
    /// Where to look for C libraries first.
    std::vector<std::string> libraryFolders;
    bool isJson = false;
    Color color = Color::Auto;
    /// Run every verifier, and check the standard library too.
    bool verifies = false;
    bool showsTimings = false;
    bool watches = false;
    packages::Policy packagePolicy;
    /// For `new`.
    std::string templateName = "cli";
    /// For `add`. Without a name, the package has its own.
    packages::Requirement added;
    /// For `describe`: json, text or dot.
    std::string format = "json";
    /// For `test`: its options, as the program that runs the tests takes them.
    std::vector<std::string> testOptions;
    /// The paths for `fmt`, or the names for `update`.
    std::vector<std::string> paths;
    /// For `fmt`: change nothing.
    bool onlyChecks = false;
    /// For `doc`: the standard library, and not a program.
    bool isForStandardLibrary = false;
    /// For the program that is run.
    std::vector<char*> arguments;
};

/// Takes the words after the program's name. An error is one line that says what is wrong with the call.
std::expected<Options, std::string> parseOptions(ArrayRef<char*> words);

} // namespace jade::driver

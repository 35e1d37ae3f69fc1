#include "tools/jadec/build_commands.h"

#include "codegen/bytecode/machine.h"
#include "mir/print.h"
#include "tools/debugger/debugger.h"
#include "tools/system/files.h"

#include <llvm/Support/FileSystem.h>
#include <unistd.h>

namespace jade::driver {
namespace {

Compilation::Goal goalOf(Command command) {
    if (command == Command::Test) return Compilation::Goal::Tests;
    return command == Command::Check ? Compilation::Goal::MainOrLibrary : Compilation::Goal::Main;
}

/// A program that has no executable of its own cannot tell its folder, at which relative paths in its rules begin.
void passOnFolder(const FileLoader& loader) { setenv("JADE_PROGRAM_FOLDER", loader.realProgramFolder().c_str(), 1); }

} // namespace

BuildCommands::BuildCommands(const Options& options, const Hooks& hooks)
    : options_(options), hooks_(hooks), reporter_(options, hooks.beforeReporting),
      compilation_(options, goalOf(options.command), reporter_, hooks.beforeReading) {}

Compilation::Outcome<std::string> BuildCommands::produce() {
    if (!options_.emit) return compilation_.executable();
    switch (*options_.emit) {
    case Emit::Ast: return compilation_.syntaxTree();
    case Emit::Mir:
    case Emit::Bytecode: {
        auto program = compilation_.program();
        if (!program) return std::unexpected(program.error());
        return options_.emit == Emit::Mir ? mir::print(**program) : bytecode::disassemble(**program);
    }
    default:
        return compilation_.nativeCode(
            static_cast<native::Output>(static_cast<int>(*options_.emit) - static_cast<int>(Emit::Llvm)));
    }
}

std::string BuildCommands::outputPath() const {
    if (!options_.output.empty()) return options_.output;
    if (options_.emit && options_.emit != Emit::Obj) return "-";
    std::string path = compilation_.loader().programName() + (options_.emit ? ".o" : "");
    // `jadec build app` must not take the name of the folder itself.
    return llvm::sys::fs::is_directory(path) ? path + "/" + path : path;
}

int BuildCommands::build() {
    auto bytes = produce();
    if (!bytes) return reporter_.fail(bytes.error());
    reporter_.finish();

    std::string path = outputPath();
    if (compilation_.isSource(path))
        return complain(options_, WrongCall,
                        fmt::format("the output would overwrite the source {}; name another with -o", path));
    auto written = writeFile(path, *bytes, !options_.emit);
    return written ? Success : complain(options_, ProgramError, written.error());
}

int BuildCommands::check() {
    auto surveyed = compilation_.survey();
    if (!surveyed) return reporter_.fail(surveyed.error());
    reporter_.finish();
    return Success;
}

int BuildCommands::describe() {
    auto text = compilation_.description(options_.format);
    if (!text) return reporter_.fail(text.error());
    reporter_.finish();
    llvm::outs() << *text;
    return Success;
}

int BuildCommands::run() {
    passOnFolder(compilation_.loader());
    if (options_.command == Command::Debug || options_.backend == Backend::Interp) return interpret();
    std::string name = compilation_.loader().programName();
    std::vector<char*> arguments{name.data()};
    llvm::append_range(arguments, options_.arguments);
    return options_.backend == Backend::Native ? runExecutable(arguments) : runInJit(arguments);
}

/// Each test runs in a process of its own, so there has to be an executable.
int BuildCommands::test() {
    passOnFolder(compilation_.loader());
    std::vector<std::string> words{"tests"};
    llvm::append_range(words, options_.testOptions);
    std::vector<char*> arguments;
    arguments.reserve(words.size());
    for (std::string& word : words) arguments.push_back(word.data());
    return runExecutable(arguments);
}

int BuildCommands::interpret() {
    auto status = compilation_.interpret([&](mir::Program& program) {
        hooks_.beforeRunning();
        if (options_.command == Command::Debug) return debug(compilation_.db(), program, options_.arguments);
        bytecode::Machine machine(program, rt::Settings::fromEnvironment(options_.isRelease, options_.arguments));
        machine.verifies = options_.verifies;
        return machine.runMain();
    });
    return status ? *status : reporter_.fail(status.error());
}

int BuildCommands::runInJit(std::vector<char*> arguments) {
    auto program = compilation_.loadedProgram();
    if (!program) return reporter_.fail(program.error());
    reporter_.finish();

    hooks_.beforeRunning();
    return rt::jade_main(static_cast<const rt::ProgramInfo*>(program->get()), static_cast<int>(arguments.size()),
                         arguments.data());
}

/// The executable replaces this process, so that signals and the exit status are the program's own.
int BuildCommands::runExecutable(std::vector<char*> arguments) {
    auto executable = compilation_.executable();
    if (!executable) return reporter_.fail(executable.error());
    reporter_.finish();

    hooks_.beforeRunning();
    arguments.push_back(nullptr);
    auto file = fileInMemory(*executable);
    if (file) fexecve(file->number(), arguments.data(), environ);
    return complain(options_, ProgramError, "cannot start the program: " + llvm::errnoAsErrorCode().message());
}

} // namespace jade::driver

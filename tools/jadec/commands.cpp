#include "tools/jadec/commands.h"

#include "codegen/bytecode/machine.h"
#include "mir/print.h"
#include "tools/debugger/debugger.h"
#include "tools/doc/doc.h"
#include "tools/driver/cache.h"
#include "tools/driver/compilation.h"
#include "tools/jadec/editor.h"
#include "tools/jadec/explain.h"
#include "tools/jadec/format_files.h"
#include "tools/jadec/manuals.h"
#include "tools/jadec/new_project.h"
#include "tools/packages/editing.h"
#include "tools/repl/repl.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/Support/BuryPointer.h>
#include <llvm/Support/FileSystem.h>
#include <sys/mman.h>
#include <unistd.h>

namespace jade::driver {
namespace {

Compilation::Outcome<std::string> produce(Compilation& compilation, std::optional<Emit> kind) {
    if (!kind) return compilation.executable();
    if (kind == Emit::Ast) return compilation.syntaxTree();
    if (kind >= Emit::Llvm)
        return compilation.nativeCode(
            static_cast<native::Output>(static_cast<int>(*kind) - static_cast<int>(Emit::Llvm)));
    auto program = compilation.program();
    if (!program) return std::unexpected(program.error());
    return kind == Emit::Mir ? mir::print(**program) : bytecode::disassemble(**program);
}

int build(const Options& options, Compilation& compilation) {
    auto bytes = produce(compilation, options.emit);
    compilation.finish();
    if (!bytes) return bytes.error();
    std::string path = options.output;
    if (path.empty()) {
        path = !options.emit               ? compilation.loader().programName()
               : options.emit == Emit::Obj ? compilation.loader().programName() + ".o"
                                           : "-";
        // `jadec build app` must not take the name of the folder itself.
        if (llvm::sys::fs::is_directory(path)) path += "/" + path;
    }
    if (compilation.isSource(path))
        return complain(options, WrongCall,
                        fmt::format("the output would overwrite the source {}; name another with -o", path));
    auto written = writeFile(path, *bytes, !options.emit);
    return written ? Success : complain(options, ProgramError, written.error());
}

/// Replaces this process, so that signals and the exit status are the program's own.
int runExecutable(const Options& options, StringRef executable, std::vector<char*> arguments) {
    int file = memfd_create("program", MFD_CLOEXEC);
    arguments.push_back(nullptr);
    if (file >= 0 && write(file, executable.data(), executable.size()) == std::ssize(executable))
        fexecve(file, arguments.data(), environ);
    return complain(options, ProgramError, "cannot start the program: " + llvm::errnoAsErrorCode().message());
}

/// Each test runs in a process of its own, so there has to be an executable.
int test(Options options, Compilation& compilation, llvm::function_ref<void()> beforeRunning) {
    auto code = compilation.executable();
    compilation.finish();
    if (!code) return code.error();
    options.testOptions.insert(options.testOptions.begin(), "tests");
    beforeRunning();
    std::vector<char*> arguments;
    arguments.reserve(options.testOptions.size());
    for (std::string& word : options.testOptions) arguments.push_back(word.data());
    return runExecutable(options, *code, arguments);
}

int run(const Options& options, Compilation& compilation, llvm::function_ref<void()> beforeRunning) {
    if (options.command == Command::Debug || options.backend == Backend::Interp) {
        return compilation.interpret([&](mir::Program& program) {
            beforeRunning();
            if (options.command == Command::Debug) return debug(program, options.arguments);
            bytecode::Machine machine(program, rt::Settings::fromEnvironment(options.isRelease, options.arguments));
            machine.verifies = options.verifies;
            return machine.runMain();
        });
    }

    std::string name = compilation.loader().programName();
    std::vector<char*> arguments{name.data()};
    llvm::append_range(arguments, options.arguments);
    if (options.backend == Backend::Native) {
        auto executable = compilation.executable();
        compilation.finish();
        if (!executable) return executable.error();
        beforeRunning();
        return runExecutable(options, *executable, arguments);
    }
    auto code = compilation.objectsForJit();
    compilation.finish();
    if (!code) return code.error();
    auto status = native::withLoaded(*code, [&](const void* program) {
        beforeRunning();
        return rt::jade_main(static_cast<const rt::ProgramInfo*>(program), static_cast<int>(arguments.size()),
                             arguments.data());
    });
    return status ? *status : reportFault("cannot load the program: " + status.error());
}

int statusOf(const Options& options, const std::expected<void, std::string>& outcome) {
    return outcome ? Success : complain(options, ProgramError, outcome.error());
}

int print(const Options& options, StringRef text) {
    return statusOf(options, writeFile(options.output.empty() ? "-" : options.output, text));
}

} // namespace

int execute(const Options& options, const Hooks& hooks) {
    if (auto cpu = native::resolveCpu(options.code); !cpu) return complain(options, WrongCall, cpu.error());
    // The process ends with the command, and taking a large program apart would only cost time.
    auto owned = std::make_unique<Compilation>(options, hooks.beforeReading);
    Compilation& compilation = *owned;
    llvm::BuryPointer(std::move(owned));
    switch (options.command) {
    case Command::New: return newProject(options);
    case Command::Build: return build(options, compilation);
    case Command::Run:
    case Command::Debug: return run(options, compilation, hooks.beforeRunning);
    case Command::Test: return test(options, compilation, hooks.beforeRunning);
    case Command::Describe: {
        auto text = compilation.description();
        compilation.finish();
        if (text) llvm::outs() << *text;
        return text ? Success : text.error();
    }
    case Command::Check: {
        auto surveyed = compilation.survey();
        compilation.finish();
        return surveyed ? Success : surveyed.error();
    }
    case Command::Add: return statusOf(options, packages::add(options));
    case Command::Update: return statusOf(options, packages::update(options.paths));
    case Command::Format: return formatFiles(options);
    case Command::Lsp: return serveEditor();
    case Command::Repl: hooks.beforeRunning(); return repl::run(options);
    case Command::Doc: return doc::generate(options);
    case Command::Explain: return explain(options);
    case Command::Clean: return statusOf(options, Cache::standard().clear());
    case Command::Completions: return print(options, completionsFor(options.path));
    case Command::Manual: return print(options, manualPage());
    case Command::Help: llvm::outs() << usage(options.path); break;
    case Command::Version: llvm::outs() << "jadec " JADE_VERSION " (LLVM " LLVM_VERSION_STRING ")\n"; break;
    }
    return Success;
}

} // namespace jade::driver

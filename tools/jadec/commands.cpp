#include "tools/jadec/commands.h"

#include "tools/doc/doc.h"
#include "tools/driver/cache.h"
#include "tools/jadec/build_commands.h"
#include "tools/jadec/explain.h"
#include "tools/jadec/format_files.h"
#include "tools/jadec/manuals.h"
#include "tools/jadec/new_project.h"
#include "tools/jadec/package_commands.h"
#include "tools/lsp/server.h"
#include "tools/repl/repl.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/Support/BuryPointer.h>
#include <llvm/Support/raw_ostream.h>

namespace jade::driver {
namespace {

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
    auto owned = std::make_unique<BuildCommands>(options, hooks);
    BuildCommands& program = *owned;
    llvm::BuryPointer(std::move(owned));
    switch (options.command) {
    case Command::New: return newProject(options);
    case Command::Build: return program.build();
    case Command::Run:
    case Command::Debug: return program.run();
    case Command::Test: return program.test();
    case Command::Describe: return program.describe();
    case Command::Check: return program.check();
    case Command::Add: return statusOf(options, addPackage(options));
    case Command::Update: return statusOf(options, updatePackages(options));
    case Command::Format: return formatFiles(options);
    case Command::Lsp: return lsp::serve();
    case Command::Repl: hooks.beforeRunning(); return repl::run(options, options);
    case Command::Doc:
        return doc::generate({options.path, options.packagePolicy, options.output, options.isForStandardLibrary},
                             options);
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

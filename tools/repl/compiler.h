#pragma once

#include "codegen/bytecode/live_machine.h"
#include "tools/driver/c_libraries.h"
#include "tools/driver/files.h"
#include "tools/repl/trial.h"

namespace jade::driver::repl {

/// The compiler of one session, and the machine that runs what it makes.
class Compiler {
public:
    /// An input that is ready to run. Without a step, nothing has changed.
    struct Compiled {
        const Input* input = nullptr;
        mir::FunctionId step;
        /// Its errors or warnings, ready to be shown.
        std::string diagnostics;
    };

    Compiler(const Options& options, bytecode::LiveMachine::Host host);

    /// Loads the program that runs the inputs. The error is ready to be shown.
    std::expected<void, std::string> load();
    Compiled compile(const SourceFile& text);
    /// Changes nothing.
    Verdict typeOf(const SourceFile& text);
    /// Those that an input can use.
    std::vector<std::string> names() const;

    FileLoader loader;
    CompilerDB db{loader};
    bytecode::LiveMachine machine;
    Inputs inputs{db, machine};
    Trial trial;

private:
    Compiled add(const SourceFile& text);
    std::expected<void, std::string> loadAdapters();
    std::string takeDiagnostics();

    const Options& options_;
    std::vector<std::shared_ptr<const void>> adapters_;
};

} // namespace jade::driver::repl
